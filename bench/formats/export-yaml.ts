import { toYaml } from "../../src/spec/write-yaml.ts";

/** A document of `size` operators, with defaults, Jinja and XComs. */
export function sample(size: number, random: () => number): Record<string, string> {
  const nodes = Array.from({ length: size }, (_, at) => ({
    task_id: `task_${at}`,
    operator: "BashOperator",
    bash_command: `echo {{ ds }} ${random()}`,
    ...(at > 0 && {
      needs: [`task_${at - 1}`],
      env: { INPUT: { $type: "xcom", node: `task_${Math.floor(random() * at)}` } },
    }),
  }));
  const default_args = { retries: 2, retry_delay: "5m" };
  return {
    "sample.yaml": toYaml({ dag_id: "sample", schedule: "0 6 * * *", default_args, nodes }),
  };
}
