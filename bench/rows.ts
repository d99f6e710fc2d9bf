/** One line of the table: our figure beside what it is compared with. */
export interface Row {
  work: string;
  ours: string;
  baseline: string;
  result: string;
  goal: string;
  met: boolean;
}

export function percentile(values: number[], fraction: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil(values.length * fraction) - 1] ?? NaN;
}

export async function timed(work: () => unknown): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

function duration(ms: number): string {
  return ms < 1000 ? `${ms.toPrecision(3)} ms` : `${(ms / 1000).toPrecision(3)} s`;
}

/** A row whose goal is to take at most so many times the baseline's time. */
export function atMost(limit: number, work: string, ours: number, baseline: number): Row {
  const ratio = ours / baseline;
  const [result, goal] = [`${ratio.toFixed(2)}×`, `at most ${limit}×`];
  return {
    work,
    ours: duration(ours),
    baseline: duration(baseline),
    result,
    goal,
    met: ratio <= limit,
  };
}

/** A row whose goal is to be so many times faster than the baseline. */
export function faster(times: number, work: string, ours: number, baseline: number): Row {
  const result = `${(baseline / ours).toFixed(1)}× faster`;
  return { ...atMost(1 / times, work, ours, baseline), result, goal: `${times}× faster` };
}

/** A row with a limit of its own, and nothing to compare with. */
export function within(limit: number, unit: string, work: string, ours: number): Row {
  const shown = (value: number): string => `${Number(value.toPrecision(3))} ${unit}`;
  return {
    work,
    ours: shown(ours),
    baseline: "",
    result: "",
    goal: `at most ${shown(limit)}`,
    met: ours <= limit,
  };
}

export function table(rows: Row[]): string {
  const lines = rows.map((row) => [
    row.work,
    row.ours,
    row.baseline,
    row.result,
    row.goal,
    row.met ? "yes" : "no",
  ]);
  const all = [
    ["Work", "Ours", "Baseline", "Result", "Goal", "Met"],
    Array<string>(6).fill("---"),
    ...lines,
  ];
  const width = (column: number): number =>
    Math.max(...all.map((line) => line[column]?.length ?? 0));
  return all
    .map((line) => `| ${line.map((cell, at) => cell.padEnd(width(at))).join(" | ")} |`)
    .join("\n");
}
