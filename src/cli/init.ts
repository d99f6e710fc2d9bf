import { existsSync } from "node:fs";
import { API_VERSION, namespaceName } from "../spec/dag-spec.ts";
import { printable } from "../spec/diagnostics.ts";
import { document } from "../spec/document.ts";
import { resourceNameFor } from "../spec/write-manifest.ts";
import { toYaml } from "../spec/write-yaml.ts";
import { checked } from "./options.ts";
import { write } from "./output.ts";

export interface InitOptions {
  namespace?: string;
  output?: string;
}

function starter(dagId: string, namespace: string | undefined): string {
  const metadata = { name: resourceNameFor(dagId), namespace };
  const head = toYaml({
    apiVersion: API_VERSION,
    kind: "DagSpec",
    metadata,
    spec: { dag: { dag_id: dagId } },
  });
  return `${head}    schedule: "0 6 * * *"
    start_date: "2026-01-01"
    default_args: {retries: 2, retry_delay: 5m}
    nodes:
      # Find other operators with: dagspec catalog search WORD
      - task_id: extract
        operator: BashOperator
        bash_command: "echo Extracting {{ ds }}"
      - task_id: report
        needs: [extract]
        code: |
          print("Done")
`;
}

export function initCommand(name: string, { namespace, output }: InitOptions): number {
  const dagId = checked("The dag_id", document.shape.dag_id, name);
  const text = starter(dagId, namespace && checked("--namespace", namespaceName, namespace));
  const file = output ?? `${resourceNameFor(dagId)}.yaml`;
  if (file === "-") return (process.stdout.write(text), 0);
  if (existsSync(file)) throw new Error(`${printable(file)} exists. Name another file with -o.`);
  write(file, text);
  console.log(`Wrote ${printable(file)}. Check it with: dagspec validate ${printable(file)}`);
  return 0;
}
