import type { DescribedClass, Parameter, TypeName } from "./schema.ts";
import { className } from "../spec/fields.ts";

export function typesOf(declared: Parameter["type"]): TypeName[] {
  return typeof declared === "string" ? [declared] : (declared ?? []);
}

/** Whether a number given for these types stands for a timedelta of that many seconds. */
export function readsSeconds(types: TypeName[]): boolean {
  return types.includes("timedelta") && !types.includes("number") && !types.includes("integer");
}

/** An operator, notifier or decorator as one Airflow has it. */
export class ClassEntry {
  /** The import path that works in that Airflow. */
  readonly path: string;
  /** What messages call it. */
  readonly name: string;
  readonly templateFields: string[];
  /** A rendered string with one of these endings names a file, which is rendered instead. */
  readonly templateEndings: string[];
  readonly isBranch: boolean;
  readonly isDeprecated: boolean;
  /** Whether it takes keywords beyond its parameters. */
  readonly isOpen: boolean;
  /** Its own parameters, and for an operator BaseOperator's. */
  readonly params: ReadonlyMap<string, Parameter>;
  readonly required: string[];

  constructor(
    readonly described: DescribedClass,
    inherited: Record<string, Parameter> = {},
    label = className(described.path),
  ) {
    const own = Object.entries(described.params ?? {});
    this.path = described.path;
    this.name = label;
    this.templateFields = described.template_fields ?? [];
    this.templateEndings = described.template_ext ?? [];
    this.isBranch = described.branch ?? false;
    this.isDeprecated = described.deprecated ?? false;
    this.isOpen = described.open ?? false;
    this.params = new Map([...Object.entries(inherited), ...own]);
    this.required = own.filter(([, { required }]) => required).map(([name]) => name);
  }

  /** Whether the parameter takes a timedelta and no number. */
  takesTimedelta(param: string): boolean {
    return readsSeconds(typesOf(this.params.get(param)?.type));
  }
}
