import { setFlagsFromString } from "node:v8";
import { compileText, type Input, type InputOptions } from "../compile/inputs.ts";
import {
  filesBeside,
  type InputFile,
  listFiles,
  readText,
  sourceFilter,
  unreadable,
} from "./files.ts";
import { progress } from "./terminal.ts";

const IS_PYTHON = { fault: "This is Python. Convert it with dagspec import-python." };
/** With fewer characters than this, the run is over before V8's optimizer has paid for itself. */
const SHORT_RUN = 1_000_000;

/** Reads and compiles every DagSpec under the paths. Manifests of other kinds are passed over. */
export async function loadInputs(
  paths: string[],
  options: InputOptions & { mayBeEmpty?: boolean },
): Promise<Input[]> {
  const all: { from: InputFile; input: Input }[] = [];
  const files = listFiles(paths);
  const bar = progress("Compiling", files.length);
  for (const file of files) {
    const read = file.name.endsWith(".py") ? IS_PYTHON : await readText(file.name);
    const documents = "text" in read ? undefined : unreadable(read.fault);
    const source = {
      ...file,
      text: "text" in read ? read.text : "",
      beside: filesBeside(file.name),
    };
    if (files.length === 1 && source.text.length < SHORT_RUN) setFlagsFromString("--no-opt");
    for (const input of compileText(source, options, documents)) all.push({ from: file, input });
    bar.step();
  }
  bar.end();
  const isSource = sourceFilter(
    all.map(({ input }) => ({ file: input.file, spec: input.manifest?.spec })),
  );
  const inputs = all.filter(({ from }) => !isSource(from)).map(({ input }) => input);
  if (inputs.length === 0 && !options.mayBeEmpty)
    throw new Error("No DagSpec manifest or document was found.");
  return inputs;
}
