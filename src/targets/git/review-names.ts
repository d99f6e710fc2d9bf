// How our branches are named, and how a request's body tells what it describes.
import { sha256 } from "../../spec/sha256.ts";

const LONGEST_NAME = 100;

function short(text: string, length: number): string {
  return sha256(text).slice(0, length);
}

/** Text as one part of a branch's name. */
export function branchPart(text: string): string {
  const safe = text.replace(/[^\w-]/g, "+");
  return safe.length <= LONGEST_NAME ? safe : `${safe.slice(0, LONGEST_NAME)}+${short(text, 8)}`;
}

/** Markdown shows nothing for this line. It tells which content a body describes. */
function marker(token: string): string {
  return `[//]: # (dagspec ${token})`;
}

export function markerFor(versions: [string, string | undefined][]): string {
  return marker(
    short(
      versions
        .map((pair) => pair.join(" "))
        .sort()
        .join("\n"),
      20,
    ),
  );
}

export const WITHDRAWN = marker("withdrawn");

export function branchPrefix(publisherId: string, branch: string, path: string): string {
  return `dagspec/${branchPart(publisherId)}-${short(`${branch} ${path}`, 6)}/`;
}
