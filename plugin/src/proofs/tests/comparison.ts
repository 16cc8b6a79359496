import { readFile } from "node:fs/promises";
import { join, posix } from "node:path";
import { clip, MB } from "../../basics/quantities.ts";
import { entryAt } from "../../system/files.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { Place } from "../proof.ts";
import type { Finding } from "../results.ts";
import { startOfFormat1 } from "./format-1.ts";
import type { Files } from "./trail.ts";

/** The workspace at the start and now. */
export interface Comparison {
  workspace: Workspace;
  start: string;
  now: string;
  before: Files;
  after: Files;
  differences: Awaited<ReturnType<Workspace["differences"]>>;
  /** A path as the user knows it: from the project's folder. */
  shown(path: string): string;
  isOfFormat1: boolean;
  /** What has changed and is not in `start` to be put back. */
  findings: Finding[];
}

export const NO_FILES: Files = { paths: [], read: async () => undefined };

const LARGEST_READ = MB;
const LINES_PER_SIDE = 4;

/** `snapshot` is the start, where a baseline has it. Gives nothing where there are no checkpoints, or it is gone. */
export async function compareWithStart(
  place: Place,
  snapshot?: string,
  present: Promise<string> = place.workspace.snapshot(),
): Promise<Comparison | undefined> {
  const { workspace } = place;
  const now = await present.catch(() => undefined);
  if (!now || (snapshot && !(await workspace.has(snapshot)))) return undefined;
  const origin = snapshot ?? (await place.origin()) ?? now;
  const format1 = snapshot ? undefined : await startOfFormat1(place, origin, now);
  const start = format1?.start ?? origin;
  const [{ root, prefix }, paths, differences] = await Promise.all([
    workspace.locate(),
    workspace.files(now),
    workspace.differences(start, now),
  ]);
  const actions = new Map(differences.map(({ path, action }) => [path, action]));
  const readNow = async (path: string): Promise<string | undefined> =>
    ((await entryAt(join(root, path)))?.size ?? 0) > LARGEST_READ
      ? "\0"
      : readFile(join(root, path), "utf8").catch(() => undefined);
  const deleted = differences.flatMap(({ path, action }) => (action === "delete" ? path : []));
  return {
    ...{ workspace, start, now, differences },
    after: { paths, read: readNow },
    before: {
      paths: [...paths.filter((path) => actions.get(path) !== "create"), ...deleted],
      read: (path) => (actions.has(path) ? workspace.read(start, path, LARGEST_READ) : readNow(path)),
    },
    shown: (path) => posix.relative(`/${prefix}`, `/${path}`),
    isOfFormat1: Boolean(format1),
    findings: format1?.findings ?? [],
  };
}

/** Where two texts first differ, with a few lines of each from there. */
export function firstDifference(before = "", after = ""): Pick<Finding, "line" | "diff"> {
  const [old = [], now = []] = [before, after].map((text) => (text.includes("\0") ? [] : text.split(/\r?\n/)));
  let [head, tail] = [0, 0];
  const shorter = Math.min(old.length, now.length);
  while (head < shorter && old[head] === now[head]) head++;
  while (head + tail < shorter && old.at(-1 - tail) === now.at(-1 - tail)) tail++;
  const side = (mark: string, lines: string[]): string[] =>
    lines
      .slice(head, lines.length - tail)
      .filter((line) => line.trim())
      .slice(0, LINES_PER_SIDE)
      .map((line) => `${mark} ${clip(line, 160)}`);
  return { line: head + 1, diff: [...side("-", old), ...side("+", now)].join("\n") };
}
