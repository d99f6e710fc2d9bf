// A DAG's tasks and groups, their names, and the edges between them.
import { type Data, type DataMap, isMap } from "../../spec/data.ts";
import { fewHints, type Path, quote } from "../../spec/diagnostics.ts";
import { MAX_GROUP_DEPTH } from "../../spec/graph.ts";
import { listOf } from "../../spec/short/values.ts";
import { FEWER_WAITS, type Link, TOO_MANY_WAITS, wire } from "../../spec/wiring.ts";
import { idStem } from "../values.ts";
import type { Source } from "./source.ts";
import { without } from "./values.ts";

/** A task or a group. */
export interface Member {
  name: string;
  /** The node's id. */
  id: string;
  /** Without its name, its group and its dependencies. */
  fields: DataMap;
  at: Path;
  group?: Member | undefined;
  groupName: Data | undefined;
  dependencies: Data[];
}

export class Outline {
  readonly tasks: Map<string, Member>;
  readonly groups: Map<string, Member>;
  /** Airflow makes these edges with the tasks, before any other. */
  readonly xcoms: Link[] = [];
  readonly #ids = new Set<string>();
  readonly #byFullId: Map<string, Member>;
  readonly #hint = fewHints();
  readonly #names: string[];

  constructor(readonly source: Source) {
    this.tasks = this.#members("tasks", "task_id", "task_group_name");
    this.groups = this.#members("task_groups", "group_name", "parent_group_name");
    for (const task of this.tasks.values()) {
      task.group = this.groups.get(task.groupName as string);
      if (task.groupName != null && !task.group)
        source.ignored([...task.at, "task_group_name"], "No group has this name.");
    }
    for (const group of this.groups.values()) {
      group.group = this.groups.get(group.groupName as string);
      if (group.groupName != null && !group.group)
        source.fail([...group.at, "parent_group_name"], "No group has this name.");
    }
    this.#names = [...this.tasks.keys(), ...this.groups.keys()];
    this.#byFullId = new Map([...this.tasks.values()].map((task) => [fullId(task), task]));
  }

  /** By its id in Airflow. */
  task(id: string): Member | undefined {
    return this.#byFullId.get(id);
  }

  /** The edges that dag-factory makes: each task's in the file's order, and then each group's. */
  edges(): { link: Link; at: Path }[] {
    const written = [...this.tasks.values(), ...this.groups.values()].flatMap((member) =>
      member.dependencies.flatMap((name, index) => {
        const at = [...member.at, "dependencies", index];
        const upstream = this.#named(name, at);
        return upstream ? [{ link: [upstream.id, member.id] as Link, at }] : [];
      }),
    );
    const members = new Map([...this.groups.values()].map(({ id }) => [id, new Set<string>()]));
    for (const task of this.tasks.values())
      for (const { id } of groupsAround(task)) members.get(id)?.add(task.id);
    const wiring = wire([...this.xcoms, ...written.map(({ link }) => link)], members);
    if (!wiring) this.source.fail(["task_groups"], TOO_MANY_WAITS, FEWER_WAITS);
    const early = wiring?.early ?? [];
    const all = [...written, ...early.map((link) => ({ link, at: ["task_groups"] }))];
    return [...new Map(all.map((edge) => [edge.link.join(" "), edge])).values()];
  }

  #named(name: Data, at: Path): Member | null {
    if (typeof name !== "string")
      return this.source.fail(at, "Expected the name of a task or a group.");
    const found = this.groups.get(name) ?? this.tasks.get(name);
    if (found) return found;
    const fix = this.#hint(name, this.#names);
    return this.source.fail(at, `No task or group is named ${quote(name)}.`, fix);
  }

  #members(section: string, nameKey: string, groupKey: string): Map<string, Member> {
    const { source } = this;
    const given = source.fields[section] ?? [];
    const members = new Map<string, Member>();
    const entries = Array.isArray(given)
      ? [...given.entries()]
      : isMap(given)
        ? Object.entries(given)
        : undefined;
    if (!entries) source.fail([section], "Expected a list or a map.");
    for (const [step, one] of entries ?? []) {
      const [at, fields] = [[section, step], isMap(one) ? one : {}];
      const name = typeof step === "string" ? step : fields[nameKey];
      if (typeof name !== "string") source.fail(at, `Expected a map with ${nameKey}.`);
      else if (members.has(name)) source.fail([...at, nameKey], `${quote(name)} is given twice.`);
      else {
        if ((fields[nameKey] ?? name) !== name)
          source.ignored([...at, nameKey], "The key above it is the name.");
        members.set(name, {
          ...{ name, at, id: this.#idFor(name), groupName: fields[groupKey] },
          fields: without(fields, nameKey, groupKey, "dependencies"),
          dependencies: listOf(fields.dependencies ?? []),
        });
      }
    }
    return members;
  }

  #idFor(name: string): string {
    const stem = idStem(name);
    let id = stem;
    for (let number = this.#ids.size; this.#ids.has(id); number++) id = `${stem}_${number}`;
    this.#ids.add(id);
    return id;
  }
}

/** Innermost first. It ends in a cycle too, which validation then reports. */
export function groupsAround({ group }: Member): Member[] {
  const chain: Member[] = [];
  for (; group && chain.length <= MAX_GROUP_DEPTH; group = group.group) chain.push(group);
  return chain;
}

function fullId(task: Member): string {
  const around = groupsAround(task);
  const bare = around.findIndex(({ fields }) => fields.prefix_group_id === false);
  return [task, ...(bare < 0 ? around : around.slice(0, bare))]
    .map(({ name }) => name)
    .reverse()
    .join(".");
}
