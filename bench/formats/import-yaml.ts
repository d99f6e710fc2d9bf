import { SCHEMA_URL } from "../../src/catalog/airflow-yaml.ts";
import { toYaml } from "../../src/spec/write-yaml.ts";

const BASH = "airflow.providers.standard.operators.bash.BashOperator";

/** A YAML Dag of `size` tasks, with a template, markers and literal Jinja. */
export function sample(size: number, random: () => number): Record<string, string> {
  const tasks = Array.from({ length: size }, (_, at) => {
    const earlier = `task_${Math.floor(random() * at)}`;
    const env = { NOTE: `{{ ${random()} }}`, ...(at > 0 && { INPUT: { $x: earlier } }) };
    return {
      id: `task_${at}`,
      extends: "shell",
      needs: at > 0 ? [`task_${at - 1}`] : [],
      with: { bash_command: { $t: `echo {{ ds }} ${random()}` }, env },
    };
  });
  const templates = { shell: { uses: BASH, retries: 2, retry_delay: "5m" } };
  const dag = { $schema: SCHEMA_URL, dag_id: "sample", schedule: "0 6 * * *", templates, tasks };
  return { "sample.yaml": toYaml(dag) };
}
