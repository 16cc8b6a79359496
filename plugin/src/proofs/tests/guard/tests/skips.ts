import type { Code, Range } from "../code/code.ts";
import { declaredName } from "../code/names.ts";
import { append } from "../lists.ts";
import type { Block } from "./blocks.ts";
import type { Mark } from "./model.ts";
import { type Source, spotOf } from "./source.ts";

const FILE_WIDE = /^(pytestmark|__test__|setUpModule|setup_module)$/;

/** The skip marks by the block that they apply to; `undefined` is the whole file. */
export function readSkips(source: Source): Map<Block | undefined, Mark[]> {
  const skips = new Map<Block | undefined, Mark[]>();
  for (const range of source.code.find(source.language.skip)) {
    const skip = { ...spotOf(source, range), key: skipKey(source.code, range) };
    for (const block of new Set(reachOf(source, range[0]))) append(skips, block, skip);
  }
  return skips;
}

export function readBuildTags({ file, text, language: { buildTag, buildSuffix } }: Source): Mark[] {
  const suffix = buildSuffix?.exec(file)?.[0];
  const [tag] = (buildTag && text.match(buildTag)) ?? [];
  const line = tag ? text.slice(0, text.indexOf(tag)).split("\n").length : 1;
  return [
    ...(suffix ? [{ file, line: 1, excerpt: [file], key: suffix }] : []),
    ...(tag ? [{ file, line, excerpt: [tag], key: tag.replace(/^.*build|\s/g, "") }] : []),
  ];
}

/** A mark with its condition, so that widening `skipIf(windows)` counts, but without its stated reason. */
function skipKey(code: Code, [from, to]: Range): string {
  const condition = /if$|unless$/i.test(code.at(to - 1)) ? code.split(code.inside(to))[0] : undefined;
  const branch = [from, ...code.around(from).slice(0, 1)].some((index) => code.at(code.statement(index)[0]) === "if");
  return condition ? `if ${code.text(condition)}` : branch ? "sometimes" : "always";
}

/** A mark in a helper, or one that is given a name, applies where that name is used. */
function reachOf(source: Source, at: number): (Block | undefined)[] {
  const { code, names, blockAt, language } = source;
  if (blockAt[at]) return [blockAt[at]];
  if (language.inline) return code.at(at + 1) === "!" ? [undefined] : [];
  const name = declaredName(code, code.statement(code.around(at).at(-1) ?? at)[0]);
  if (name === undefined || FILE_WIDE.test(code.at(name))) return [undefined];
  const users = names.mentionsOf(code.at(name)).filter((index) => index !== name);
  return users.flatMap((user) => blocksUsing(source, user));
}

/** Called with a title, as in `later("cart", …)`, the name takes the place of `describe.skip` or `it.skip`. */
function blocksUsing({ code, blockAt }: Source, user: number): Block[] {
  const holder = blockAt[user];
  const hasTitle = code.at(user + 1) === "(" && code.is(user + 2, "string") && code.at(user + 3) === ",";
  if (holder?.isTest || !hasTitle) return holder ? [holder] : [];
  return blockAt
    .slice(...code.inside(user + 1))
    .filter((block) => block !== undefined)
    .filter(({ parent }) => parent === holder);
}
