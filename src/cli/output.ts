import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";

/** Writes a file, with any folders that it needs. With no path, it prints the text. */
export function write(path: string | undefined, text: string): void {
  if (path === undefined) return void process.stdout.write(text);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}

/** Rows as lines whose cells stand in columns. Only the last column may hold colour. */
export function columns(rows: string[][], gap = "  "): string[] {
  const widths = rows[0]?.map((_, at) =>
    rows.reduce((most, cells) => Math.max(most, cells[at]?.length ?? 0), 0),
  );
  return rows.map((cells) =>
    cells
      .map((cell, at) => cell.padEnd(widths?.[at] ?? 0))
      .join(gap)
      .trimEnd(),
  );
}
