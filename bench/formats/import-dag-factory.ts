import { toYaml } from "../../src/spec/write-yaml.ts";

const BASH = "airflow.providers.standard.operators.bash.BashOperator";

/** A dag-factory file of `size` tasks in groups of ten, with defaults and objects. */
export function sample(size: number, random: () => number): Record<string, string> {
  const tasks = Array.from({ length: size }, (_, at) => ({
    task_id: `task_${at}`,
    task_group_name: `group_${Math.floor(at / 10)}`,
    operator: BASH,
    bash_command: `echo {{ ds }} ${random()}`,
    execution_timeout: { __type__: "datetime.timedelta", minutes: 1 + at },
    dependencies: at % 10 > 0 ? [`task_${at - 1}`] : [],
  }));
  const task_groups = Array.from({ length: Math.ceil(size / 10) }, (_, at) => ({
    group_name: `group_${at}`,
    dependencies: at > 0 ? [`group_${at - 1}`] : [],
  }));
  return {
    "defaults.yml": toYaml({ default_args: { start_date: "2026-01-01", retries: 2 } }),
    "sample.yaml": toYaml({ sample: { schedule: "0 6 * * *", task_groups, tasks } }),
  };
}
