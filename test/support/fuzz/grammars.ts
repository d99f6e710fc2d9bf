// Mostly right programs in each language that we read, with some of the mistakes that are near.
import fc from "fast-check";
import { AWKWARD, either, mutated, sentences } from "./text.ts";

const { raw } = String;

/** `⟦` and `⟧` enclose a block. */
const EVERYDAY_PYTHON = {
  body: ["<statement>", "<statement>\n<body>"],
  statement: either(`<simple>  <simple>  <simple>  if <e>:<block>  while <e>:<block>
    if <e>:<block>↵elif <e>:<block>↵else:<block>  for <target> in <e>:<block>
    for <target> in <e>:<block>↵else:<block>  with <e> as <name>:<block>  try:<block>↵finally:<block>
    try:<block>↵except <e> as <name>:<block>  try:<block>↵except <e>:<block>↵else:<block>`),
  block: ["⟦↵<body>⟧"],
  simple:
    either(`pass  <target> = <e>  <target> = <e>  <target>, <target> = <e>, <e>  <target> += <e>
    <e>  return <e>  raise <e> from <e>  assert <e>, <e>  break  continue  import <name>.b as <name>
    import <name>.b  from a import <name>, <name>  <e> # <string>`),
  target: either("<name>  <name>  x.<name>  x[<e>]  (<name>, <name>)  (<name>)  x(<e>).a"),
  name: either("x  x  x  x  x  x  x  x  x  a  a  b  len  <special>"),
  special: either("match  type  print  _  __class__  é"),
  e: either(`<atom>  <atom>  <atom>  <atom>  <atom>  <atom>  <e> <sign> <e>  not <e>  -<atom>
    <e> if <e> else <e>  lambda <name>: <e>  <atom>.<name>  x(<arguments>)  x[<e>:<e>, <e>]`),
  sign: either("+  **  //  <  ==  in  not in  is not  and  or  @"),
  atom: either(`<name>  <name>  <name>  <name>  1  0.5e3  None  <string>  <string> <string>  (<e>)
    (<e>,↵<e>)  [<e> <for>]  (<e> <for>)  {<e>: <e> <for>}  {<e>: <e>, **x}  {<e>, <e>}`),
  for: either("for <target> in <e>  for <target> in <e> if <e>  for <target> in x <for>"),
  arguments: either("<e>  <e>, <arguments>  <name>=<e>  *<e>, <arguments>  **<e>  <e> <for>"),
  string: either(`"a"  '<chars>'  r"<chars>"  f"<chars>{<e>}"  f'{<e>!r:<chars>}<chars>'
    """<chars>↵ <chars>"""  f'''<chars>↵{<e>}'''  f"{x:{<e>}}"`),
  chars: either(raw`a  a b  #  \n  \\  \"  {{  }}  {x}  \{x}  :  (  é  <chars><chars>  \↵`),
};

const ANY_PYTHON = {
  ...EVERYDAY_PYTHON,
  statement:
    either(`<simple>  <simple>  <simple>  <simple>; <simple>  if <e>: <simple>  if <e>:<block>
    for <target> in <e>:<block>  async for a in x:<block>  def g(<parameters>):<block>  class A:<block>
    async def g(<parameters>):<block>  async def g(): <simple>  try:<block>↵except* <e>:<block>
    with <e> as <target>:<block>  match x:⟦↵case <pattern>:<block>↵case <pattern>:<block>⟧`),
  simple: [
    ...EVERYDAY_PYTHON.simple,
    ...either(
      "yield <e>  await <e>  del <target>  global <name>  nonlocal <name>  <name>: a = <e>",
    ),
  ],
  atom: [...EVERYDAY_PYTHON.atom, ...either("(<name> := <e>)  (yield)  [*<e>]  b'a'")],
  parameters: either("a  <name>, <parameters>  <name>=<e>  *<name>, b  **<name>  a, /  a: b"),
  for: either("for <name> in <e>  for <name>, b in x if <e>  for <name> in x <for>"),
  pattern: either(
    "1  <name>  [<pattern>, *b]  <pattern> | <pattern>  {1: <pattern>}  x(a=<pattern>)",
  ),
};

function laidOut(code: string) {
  let depth = 0;
  return code.replace(/[⟦⟧↵\n]/g, (mark) => {
    if (mark === "⟦" || mark === "⟧") depth += mark === "⟦" ? 1 : -1;
    return mark === "⟦" || mark === "⟧" ? "" : `\n${"  ".repeat(depth)}`;
  });
}

export const PYTHON_WORDS = [
  ..."()[]{},:=*.\"'\\\n\r\t #!01xf\xa0\u2028",
  ...either("**  if  else  for  in  not  is  as  lambda  from  try  except  return  None"),
];

/** Bodies of a function that has the parameter `x`. */
const bodies = (rules) => mutated(sentences(rules, 30).map(laidOut), PYTHON_WORDS);
export const everydayPython = bodies(EVERYDAY_PYTHON);
export const anyPython = bodies(ANY_PYTHON);

const JINJA = {
  text: ["<piece>", "<piece> <text>"],
  piece:
    either(`{{ <e> }}  {{ <e> }}  {{ <e> }}  {{- <e> -}}  a  {# <e> #}  {% raw %}<piece>{% endraw %}
    {% if <e> %}<text>{% else %}a{% endif %}  {% for a in <e> %}<text>{% endfor %}  {% do <e> %}
    {% set a = <e> %}  {%- set a, b = <e> +%}  {% macro m(a, b=<e>) %}<text>{% endmacro %}`),
  e: either(`<atom>  <atom>  <atom>  <atom>  <e> <sign> <e>  not <e>  -<atom>  <e> if <e> else <e>
    <atom> | upper  <atom> | default(<arguments>)  <atom> is defined  <atom> is divisibleby <atom>`),
  sign: either("+  -  **  ~  <  ==  in  not in  and  or  %"),
  atom: either(`ds  ds  params.a  macros.ds_add(<arguments>)  <atom>.a  <atom>[<e>]  <atom>[<e>:]  1  2.5
    'a'  "}}"  none  (<e>)  (<e>, <e>)  [<e>, <e>]  {'k': <e>}`),
  arguments: either("<e>  <e>, <arguments>  k=<e>  k=1, <arguments>  *ds  **ds"),
};

export const JINJA_WORDS = [..."()[]{},:=*.'|%#-+1x\n\\", "not", "if"];
export const templates = mutated(sentences(JINJA, 20), JINJA_WORDS);

function cronField(name: string, values: string, more = "") {
  return {
    [name]: ["*", "*", `<${name}s>`, `<${name}s>`, `<${name}s>,<${name}s>`],
    [`${name}s`]:
      either(`<${name}1>  <${name}1>  <${name}1>  <${name}1>-<${name}1>  <${name}1><step>
      <${name}1>-<${name}1><step>  *<step>  <odd>  ${more}`),
    [`${name}1`]: values.split(" "),
  };
}

const CRON = {
  cron: either(
    "0 0 <day> <month> <weekday>  <minute> <hour> <day> <month> <weekday>  0 0 <day> <month> * <minute>",
  ),
  step: ["/2", "/30"],
  odd: "? L 5L L5 L8 LW 15W W1 31W 1#1 fri#5 1-3#2 1#6 H */0 /5 1- *-5 60 24 32 13 8 0 jan mon".split(
    " ",
  ),
  ...cronField("minute", "0 30 59"),
  ...cronField("hour", "0 5 23"),
  ...cronField("day", "1 15 29 30 31 L 1W 30W"),
  ...cronField("month", "2 2 4 feb DEC"),
  ...cronField("weekday", "0 1 7 sun FRI", "<weekday1>#2  <weekday1>#5  L5  0-6  1-6"),
};

export const crons = mutated(sentences(CRON), [..."*,-/#?0LW"], 1);

const SCALAR = {
  scalar: either("<number>  <sign><number>  <word>  <day>  <day><time>"),
  sign: ["-", "+"],
  number: either(`<digits>  <digits>.<digits>  .<digits>  <digits>.  <number>e<digits>  0x<digits>
    <number>E<sign><digits>  0o<digits>  0b<digits>  <digits>:<digits>  <digits>:30:<number>  .inf`),
  digits: either("1  0  7  09  59  60  1_0  _  <digits><digits>  9007199254740993"),
  word: either("a  y  N  yes  On  OFF  true  tRUE  Null  ~  .NaN  e1"),
  day: either("2026-01-31  2026-02-29  2024-02-29  2026-1-2  0001-01-01  9999-12-31  2026-13-01"),
  time: ["T<clock>", " <clock>", "T<clock><zone>", "t<clock> <zone>"],
  clock: either("06:00:00  23:59  24:00:00  6:00:00  00:00:60  01:02:03.5  01:02:03.000001"),
  zone: either("Z  z  +02:00  -0330  +05  -00:00  +23:59  +24:00  +02:60  +5"),
};

export const scalars = mutated(sentences(SCALAR, 10), [..."01_.e-+"], 1);
export const dates = mutated(
  sentences({ date: ["<day>", "<day><time>"], ...SCALAR }, 5),
  [..."019-:. "],
  1,
);

const YAML = {
  stream: ["<map>↵", "<map>↵", "<map>", "# c↵---↵<map>↵", "<map>↵---↵<map>↵", "<flow>↵"],
  map: ["<key>:<value>", "<key>:<value>↵<map>", "<key>:<value>↵↵# c↵<map>"],
  list: ["- <flow>", "-<value>↵<list>", "- ⟦<map>⟧", "- ⟦<map>⟧↵<list>", "- ⟦<list>⟧"],
  key: either(`a  b  c  d  e  f  g  h  i j  "k"  'l m'  n.o/p  é`),
  value: [" <flow>", " <flow>", " <flow> # c", "", "⟦↵<map>⟧", "⟦↵<list>⟧", "↵<list>", " <header>⟦<lines>⟧", " a⟦<lines>⟧", " &x <flow>"], // prettier-ignore
  header: either("|  |  |-  |+  >  >-  |2  | # c"),
  lines: ["↵<plain>", "↵<plain><lines>", "↵↵<plain>", "↵a↵  b<lines>", "↵# a↵ ", "↵a↵↵"],
  flow: either(`<plain>  <plain>  <plain>  "<quoted>"  '<quoted>'  []  {}  [<flow>, <flow>]  [<flow>,]
    {<key>: <flow>, <key>: <flow>}  {"k":<flow>}  [⟦↵<flow>,↵<flow>⟧↵]`),
  plain: either(
    "a  a b  1  -2.5  true  null  a:b  a#b  http://a/b?c=d  -a  a{b}  a, b  é😀  0 6 * * *",
  ),
  quoted: either(
    raw`a  <plain>  a: b # c  \n  \"  \\  \u00e9  \x41  ''  {{ a }}  a⟦↵b⟧  <quoted> <quoted>`,
  ),
};

export const yamlTexts = mutated(sentences(YAML).map(laidOut), [..."  \n\n:-#", ...AWKWARD]);
export const jsonTexts = mutated(
  fc
    .dictionary(fc.string(), fc.jsonValue({ maxDepth: 2 }))
    .map((one) => JSON.stringify(one, null, 1)),
  AWKWARD,
);
