// The code that the work changed, as far as it can be broken.

import { MB } from "../../basics/quantities.ts";
import { mapInBatches } from "../../system/files.ts";
import type { Comparison } from "../tests/comparison.ts";
import { masked } from "../tests/masking.ts";
import { testsInside } from "../tests/rust.ts";
import type { Split } from "../tests/split.ts";
import { breaksOf, type Candidate, type ChangedFile } from "./making.ts";

/** Documents, settings and data. Tests are not expected to notice a break in these. */
const BESIDE_THE_CODE =
  /\.(mdx?|rst|adoc|txt|json[c5]?|ya?ml|toml|ini|cfg|xml|svg|csv|css|mod|sum|lock|map|d\.[cm]?ts|pyi)$|(^|\/)(\.[^/]+|docs?\/|examples?\/|bench\w*\/|[A-Z]+$|Makefile$)/;
const LOCK_FILE = /[.-]lock(\.\w+)?$|\.sum$/;
const MOST_FILES = 100;
const LARGEST = MB;

export async function changedCode(
  sides: Comparison,
  { changes }: Split,
): Promise<{ code: ChangedFile[]; beside: ChangedFile[] }> {
  const tests = new Set(changes.flatMap(({ path, isShared, configures }) => (isShared && !configures ? [] : path)));
  const changed = [...(await sides.workspace.hunks(sides.start, sides.now))].filter(
    ([path]) => !tests.has(path) && !LOCK_FILE.test(path),
  );
  const read = async (isBeside: boolean): Promise<ChangedFile[]> => {
    const some = changed
      .filter(([path]) => BESIDE_THE_CODE.test(sides.shown(path).replace(/^(\.\.\/)+/, "")) === isBeside)
      .slice(0, MOST_FILES);
    const files = await mapInBatches(some, async ([path, hunks]) => ({
      path,
      hunks,
      text: (await sides.workspace.read(sides.now, path, LARGEST)) ?? "\0",
    }));
    return files.filter(({ text }) => Buffer.byteLength(text) < LARGEST && !text.includes("\0"));
  };
  return { code: await read(false), beside: await read(true) };
}

/** Those in `spare` are of files beside the code. They serve only where no other break is noticed. */
export async function candidatesOf(
  sides: Comparison,
  split: Split,
): Promise<{ usual: Candidate[]; spare: Candidate[] }> {
  const { code, beside } = await changedCode(sides, split);
  const wordsIn = (texts: (string | undefined)[]): Set<string> =>
    new Set(texts.flatMap((text) => text?.match(/[\w$]+/g) ?? []));
  const used = wordsIn(await mapInBatches(split.changes.slice(0, MOST_FILES), ({ path }) => sides.after.read(path)));
  const old = wordsIn(
    await mapInBatches(code, async ({ path }) => masked(path, (await sides.before.read(path)) ?? "")),
  );
  const isNewName = (word: string): boolean => used.has(word) && !old.has(word);
  return { usual: breaksOf(code, isNewName), spare: breaksOf(beside, isNewName) };
}

/** The lines that the work has written in its test files. */
export async function newTestLines({ workspace, start, now, after }: Comparison, { changes }: Split): Promise<string> {
  const hunks = await workspace.hunks(start, now);
  const written = await mapInBatches(changes.slice(0, MOST_FILES), async ({ path, isShared }) => {
    const text = (await after.read(path)) ?? "";
    const lines = text.split("\n");
    const added = (hunks.get(path) ?? []).flatMap(({ at, added }) => lines.slice(at, at + added));
    const inTests = isShared && new Set([...testsInside(text).values()].flatMap((item) => item.split("\n")));
    return added.filter((line) => !inTests || inTests.has(line));
  });
  return written.flat().join("\n");
}
