import { runInNewContext } from "node:vm";
import { instance } from "@viz-js/viz";
import { drawDot } from "../explain/dot.ts";
import { allBoxes, type Picture } from "../explain/picture.ts";
import { tangleOf } from "../explain/tangle.ts";

const MAX_BOXES = 2000;
const MAX_ARROWS = 4000;
/** Graphviz takes about half a second for each million. */
const MAX_TANGLE = 20_000_000;
/** For a shape that the limits do not foresee. */
const DEADLINE_SECONDS = 30;
const WAY_OUT = "Draw a part of it, or give --format dot to your own Graphviz.";

export async function drawSvg(picture: Picture): Promise<string> {
  const [boxes, arrows] = [allBoxes(picture.boxes).length, picture.arrows.length];
  if (boxes > MAX_BOXES || arrows > MAX_ARROWS) {
    const limit = `An SVG holds at most ${MAX_BOXES} boxes and ${MAX_ARROWS} arrows`;
    throw new Error(`${limit}, and this has ${boxes} and ${arrows}. ${WAY_OUT}`);
  }
  const tangle = tangleOf(picture);
  if (tangle > MAX_TANGLE) {
    const millions = `${Math.ceil(tangle / 1e6)} million, and may be ${MAX_TANGLE / 1e6} million`;
    const measure = `its arrows times the columns that they pass are ${millions}`;
    throw new Error(`The graph is too tangled for an SVG: ${measure}. ${WAY_OUT}`);
  }
  const graphviz = await instance();
  const draw = (): string => graphviz.renderString(drawDot(picture), { format: "svg" });
  try {
    // No timer can end a synchronous call, but this can.
    const svg = runInNewContext("draw()", { draw }, { timeout: DEADLINE_SECONDS * 1000 }) as string;
    // Comments and titles hold only our keys, which a browser would show as tooltips.
    return svg.slice(svg.indexOf("<svg")).replace(/^(<!--.*-->|<title>.*<\/title>)\n/gm, "");
  } catch (cause) {
    const isLate = (cause as NodeJS.ErrnoException).code === "ERR_SCRIPT_EXECUTION_TIMEOUT";
    const fault =
      cause instanceof RangeError ? "its arrows are too tangled" : (cause as Error).message;
    const why = isLate ? `it took over ${DEADLINE_SECONDS} seconds` : fault;
    throw new Error(`The graph could not be laid out: ${why}. ${WAY_OUT}`, { cause });
  }
}
