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
