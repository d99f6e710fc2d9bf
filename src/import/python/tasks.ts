import { type Data, type DataMap, present } from "../../spec/data.ts";
import { isLiveMap, type Live, type LiveMap, type TaskRecipe } from "../../spec/live.ts";
import { allOf, assetOf } from "./schedule.ts";
import { formOf, settingsOf, type Tools } from "./settings.ts";
import { asCall, asFunction, bodyOf, itemsOf, Unconvertible, unlessEmpty } from "./values.ts";

function mappingOf(expand: Live, template: Live | undefined, { values }: Tools): DataMap {
  // Airflow maps over a tuple as it does over a list.
  const items = (given: Live | undefined): Data =>
    values.of(asCall(given)?.name === "tuple" ? itemsOf(given) : given);
  const how =
    isLiveMap(expand) && !expand.$
      ? { expand: Object.fromEntries(Object.entries(expand).map(([k, one]) => [k, items(one)])) }
      : { expand_kwargs: items(expand) };
  return present({ ...how, map_index_template: template as string | undefined });
}

function definitionOf(callable: Live | undefined, call: TaskRecipe["call"]): DataMap {
  const isImported = isLiveMap(callable) && callable.$ === "import";
  const found = isImported ? undefined : asFunction(callable);
  if (!call) throw new Unconvertible("its function takes arguments by position only");
  if (!found) return { python_callable: (callable as LiveMap).path as string };
  if (call.caught.length > 0)
    throw new Unconvertible(`${found.name} is given ${call.caught[0]} through **${call.rest}`);
  return present({
    function_name: found.name,
    extra_parameters: unlessEmpty(call.filled.filter((name) => name !== "loop")),
    uses_loop_context: call.filled.includes("loop") || undefined,
    context_parameter: call.rest ?? undefined,
    is_async: found.async || undefined,
    code: bodyOf(found),
  });
}

function pythonTask(recipe: TaskRecipe, keywords: LiveMap, { values }: Tools): DataMap {
  const { python_callable: callable, multiple_outputs: hasSeveral, ...rest } = keywords;
  const definition = definitionOf(callable, recipe.call);
  const decorator = recipe.decorator?.split(".")[1];
  const own = Object.entries(rest).filter(([name]) => name !== "op_args" && name !== "op_kwargs");
  if (decorator && hasSeveral) own.push(["multiple_outputs", true]);
  return present({
    kind: "python_task",
    decorator,
    decorator_kwargs: unlessEmpty(values.each(Object.fromEntries(own))),
    arguments: unlessEmpty(values.each(recipe.call?.arguments ?? {})),
    multiple_outputs: (!decorator && hasSeveral === true) || undefined,
    ...definition,
  });
}

function operator(recipe: TaskRecipe, keywords: LiveMap, { values }: Tools): DataMap {
  const { path, what } = recipe.class as { path?: string; what?: string };
  if (!path) throw new Unconvertible(what);
  if (/^airflow\..*\._\w+$/.test(path))
    throw new Unconvertible("a decorator such as @asset made it with a private operator");
  const params = values.each(keywords);
  if (path.includes(".hitl.") && isLiveMap(keywords.params))
    params.params = formOf(keywords.params, values);
  return present({ kind: "operator", operator: path, params: unlessEmpty(params) });
}

/** A task's node, without its ids. */
export function taskOf(recipe: TaskRecipe, facts: LiveMap, tools: Tools): DataMap {
  const { fields, others } = settingsOf(recipe.given, tools);
  const asFields: Record<string, Data | undefined> = {
    is_setup: facts.is_setup === true || undefined,
    is_teardown: facts.is_teardown === true || undefined,
    is_result: facts.returns_dag_result === true || undefined,
  };
  if (asFields.is_teardown) delete fields.trigger_rule;
  for (const end of ["inlets", "outlets"]) {
    const items = itemsOf(others[end]);
    // What the format's assets cannot say stays an argument, made of objects.
    if (end in others) asFields[end] = allOf(items.map((one) => assetOf(one, tools.values)));
  }
  const keywords = Object.fromEntries(
    Object.entries(others).filter(([name]) => asFields[name] === undefined),
  );
  if (recipe.expand !== undefined) {
    asFields.mapping = mappingOf(recipe.expand, keywords.map_index_template, tools);
    delete keywords.map_index_template;
  }
  const own = (recipe.decorator ? pythonTask : operator)(recipe, keywords, tools);
  return present({ ...own, ...fields, ...asFields });
}
