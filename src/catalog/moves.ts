import { type AirflowVersion, atLeast } from "../spec/versions.ts";

export const STANDARD = "airflow.providers.standard";
export const EMPTY_OPERATOR = `${STANDARD}.operators.empty.EmptyOperator`;

/** Where Airflow 2's own classes went in Airflow 3. The first prefix that matches decides. */
const MOVES = [
  ["airflow.operators.email.", "airflow.providers.smtp.operators.smtp."],
  [
    "airflow.operators.generic_transfer.",
    "airflow.providers.common.sql.operators.generic_transfer.",
  ],
  ["airflow.sensors.time_sensor.", `${STANDARD}.sensors.time.`],
  ["airflow.operators.", `${STANDARD}.operators.`],
  ["airflow.sensors.", `${STANDARD}.sensors.`],
] as const;

/** The other providers install on Airflow 2 too, so their paths need no way back. */
const MOVES_BACK = MOVES.filter(([, to]) => to.startsWith(STANDARD)).map(
  ([from, to]) => [to, from] as const,
);

/** The path that a class has in one Airflow, given its path in any. */
export function pathIn(version: AirflowVersion, path: string): string {
  const moves = atLeast(version, "3.0") ? MOVES : MOVES_BACK;
  const move = moves.find(([from]) => path.startsWith(from));
  return move ? move[1] + path.slice(move[0].length) : path;
}
