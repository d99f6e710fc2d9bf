import { toYaml } from "../../src/spec/write-yaml.ts";

/** A document of `size` tasks, a fifth of them Python. */
export function sample(size: number, random: () => number): Record<string, string> {
  const nodes = Array.from({ length: size }, (_, at) => ({
    task_id: `task_${at}`,
    ...(at % 5 === 0
      ? { code: `return ${random()}` }
      : { operator: "BashOperator", bash_command: `echo $HOME {{ ds }} ${random()}` }),
    needs: at > 0 ? [`task_${Math.floor(random() * at)}`] : [],
  }));
  const default_args = { retries: 2, retry_delay: "5m" };
  return {
    "sample.yaml": toYaml({ dag_id: "sample", schedule: "0 6 * * *", default_args, nodes }),
  };
}
