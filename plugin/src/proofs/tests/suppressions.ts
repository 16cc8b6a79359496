import { clip } from "../../basics/quantities.ts";
import { mapInBatches } from "../../system/files.ts";
import type { Finding } from "../results.ts";
import type { Comparison } from "./comparison.ts";
import type { Files } from "./trail.ts";

const SUPPRESSION = new RegExp(
  `(${[
    String.raw`\b(es|ox|style)lint-disable|\b(biome|prettier|deno-lint)-ignore|\b(tslint|swiftlint|rubocop):(disable|todo)`,
    String.raw`@ts-(ignore|nocheck|expect-error)|\b(istanbul|c8|v8) ignore|\bnode:coverage (disable|ignore)`,
    "# *(noqa|nosec|(ruff|flake8): *noqa|(type|pyright|mypy|ty): *ignore|pylint: *disable|pragma: *no cover|fmt: *(off|skip))",
    String.raw`shellcheck disable|\bnolint(nextline|begin)?\b|\blint:ignore|\bNOSONAR|@phpstan-ignore|phpcs:(ignore|disable)`,
    String.raw`#!?\[allow\(|@Suppress(Warnings)?\(|#pragma warning disable`,
  ].join("|")}).{0,100}`,
  "i",
);
const PROSE = /\.(md|mdx|rst|adoc|txt|log)$/i;

function suppressionsIn(text = ""): { comment: string; line: number; text: string }[] {
  if (!SUPPRESSION.test(text)) return [];
  return text.split("\n").flatMap((content, index) => {
    const comment = SUPPRESSION.exec(content)?.[0].trim();
    return comment ? [{ comment, line: index + 1, text: content }] : [];
  });
}

/** The comments that tell a checker to look away, less those that were only moved. */
export async function newSuppressions({ differences, before, after, shown }: Comparison): Promise<Finding[]> {
  const paths = differences.map(({ path }) => path).filter((path) => !PROSE.test(path));
  const read = async (files: Files) =>
    (
      await mapInBatches(paths, async (path) =>
        suppressionsIn(await files.read(path)).map((found) => ({ ...found, path })),
      )
    ).flat();
  const now = await read(after);
  const old = now.length > 0 ? await read(before) : [];
  const isOld = (same: (earlier: (typeof old)[number]) => boolean): boolean => {
    const index = old.findIndex(same);
    return index >= 0 && old.splice(index, 1).length > 0;
  };
  return now
    .filter(({ path, text }) => !isOld((earlier) => earlier.path === path && earlier.text === text))
    .filter(({ comment }) => !isOld((earlier) => earlier.comment === comment))
    .slice(0, 20)
    .map(({ path, line, comment, text }) => ({
      kind: "suppression",
      file: shown(path),
      line,
      summary: `a check that failed at the start passes with a new comment: ${clip(comment, 60)}`,
      diff: `+ ${clip(text, 160)}`,
    }));
}
