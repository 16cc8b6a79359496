import { DURATION_PATTERN } from "../basics/quantities.ts";
import { Refusal } from "../basics/refusal.ts";
import { didYouMean, nearMiss } from "../basics/spelling.ts";
import type { Flag, FlagTable } from "./flags.ts";
import type { Options } from "./table.ts";
import { VALUES } from "./values.ts";

// Autocorrect turns two hyphens into a dash of some length, and straight quotes into curly ones.
const FLAG = String.raw`(--|[—–]-?|-)([a-z][\w-]*)(?=[=:\s]|$)`;
const FLAG_AHEAD = new RegExp(`^${FLAG}`, "i");
const FLAG_ANYWHERE = new RegExp(String.raw`(?<=\s)${FLAG}`, "gi");
const QUOTED = /^(?:"((?:\\"|[^"])*)"|'([^']*)'|[“„”]([^“”]*)[“”"]|[‘’]([^‘’]*)[’'])(?=\s|$)/;
/** Values that need no quotes for their spaces: `2 hours`, `9 pm`. */
const SPACED_TIME = new RegExp(String.raw`^(?:${DURATION_PATTERN}|\d[\d:.]{0,4} [ap]\.?m\.?)(?=\s|$)`, "i");
const END_OF_FLAGS = /^(?:--|—)(?:\s|$)/;
/** Commands that do nothing useful alone: after one of these, unquoted, the rest of the command was read as the task. */
const NEEDS_ARGUMENTS =
  /^(?:npm|npx|pnpm|yarn|bun|deno|node|go|cargo|python3?|uv|poetry|bundle|dotnet|mvn|git|gh|sh|bash)$/;
/** Flags after the task are looked for this far from the end. */
const TRAILING_REACH = 8192;
const MOST_FLAGS = 100;

interface Written {
  typed: string;
  name: string;
  spec?: Flag;
  value?: string;
  quoted?: boolean;
  rest: string;
}

/** A text in quotes at the start of `text`, and what follows it. */
export function takeQuoted(text: string): { value: string; rest: string } | undefined {
  const match = text.match(QUOTED);
  if (!match) return undefined;
  const value = match[1]?.replaceAll('\\"', '"') ?? match[2] ?? match[3] ?? match[4] ?? "";
  return { value, rest: text.slice(match[0].length).trimStart() };
}

/** The text inside the quotes if the whole of it is quoted, and otherwise the text. */
export function unquoted(text: string): string {
  const quoted = takeQuoted(text);
  return quoted?.rest === "" ? quoted.value : text;
}

function takeValue(text: string): Pick<Written, "value" | "quoted" | "rest"> {
  const quoted = takeQuoted(text);
  if (quoted) return { ...quoted, quoted: true };
  if (text === "" || /^(?:--|—)/.test(text)) return { rest: text };
  const value = text.match(/^\S+/)?.[0] ?? "";
  return { value, rest: text.slice(value.length).trimStart() };
}

/** The flag at the start of `text`. One that is not in the table is read as the name that `guess` gives, if any. */
function takeFlag(text: string, table: FlagTable, guess?: (name: string) => string | undefined): Written | undefined {
  const [typed, dashes, written = ""] = text.match(FLAG_AHEAD) ?? [];
  if (!typed) return undefined;
  const name = written.toLowerCase();
  const after = text.slice(typed.length);
  const exact = dashes !== "-" && !after.startsWith(":") && Object.hasOwn(table, name);
  const shape = exact ? table[name] : table[guess?.(name) ?? ""];
  const spec = exact ? shape : undefined;
  if (!shape?.value && !/^[=:]/.test(after)) return { typed, name, spec, rest: after.trimStart() };
  const ahead = after.replace(/^(?:\s*=|:)?\s*/, "");
  const spaced = ahead.match(SPACED_TIME)?.[0];
  if (spaced && shape?.value?.read(spaced)) {
    return { typed, name, spec, value: spaced, rest: ahead.slice(spaced.length).trimStart() };
  }
  return { typed, name, spec, ...takeValue(ahead) };
}

function apply(flags: Options, { typed, name, spec, value, quoted, rest }: Written, table: FlagTable): Options {
  if (!spec) {
    const names = Object.keys(table).filter((each) => !table[each]?.internal);
    const hint = didYouMean(name.replace(/\d+$/, ""), names, "--") || ` The flags are --${names.join(", --")}.`;
    throw new Refusal(`Unknown flag ${typed}.${hint} To keep it as text, put -- before the text.`);
  }
  if (!spec.value) {
    if (value !== undefined) throw new Refusal(`--${name} takes no value.`);
    return { ...flags, [spec.key]: true };
  }
  if (!quoted && /^["'“‘]/.test(value ?? "")) throw new Refusal(`The quote after --${name} is never closed.`);
  const read = value === undefined ? undefined : spec.value.read(value);
  if (read === undefined) {
    const got = value ? `, not "${value}"` : "";
    throw new Refusal(`--${name} needs ${spec.value.wanted}${got}. For example: --${name} ${spec.value.example}`);
  }
  if (!quoted && spec.value === VALUES.command && NEEDS_ARGUMENTS.test(`${read}`) && rest) {
    throw new Refusal(`Put the whole command in quotes: --${name} "${read} ${rest.match(/^\S+/)?.[0]}"`);
  }
  const earlier = flags[spec.key];
  if (spec.repeats) {
    const values = [...((earlier as string[] | undefined) ?? []), read];
    if (values.length > MOST_FLAGS) throw new Refusal(`--${name} is given more than ${MOST_FLAGS} times.`);
    return { ...flags, [spec.key]: values };
  }
  if (earlier !== undefined && earlier !== read) throw new Refusal(`--${name} is given twice, with different values.`);
  return { ...flags, [spec.key]: read };
}

/** Adds a flag whose value a shell has already told from its neighbours. */
export function withFlag(flags: Options, name: string, value: string | undefined, table: FlagTable): Options {
  return apply(flags, { typed: `--${name}`, name, spec: table[name], value, quoted: true, rest: "" }, table);
}

/** Reads flags up to the first other word. `ended` is true when `--` closed them. */
export function takeLeadingFlags(
  text: string,
  table: FlagTable,
  earlier: Options = {},
): { flags: Options; rest: string; ended: boolean } {
  let flags = earlier;
  let rest = text.trim();
  for (let flag = takeFlag(rest, table); flag; flag = takeFlag(rest, table)) {
    flags = apply(flags, flag, table);
    rest = flag.rest;
  }
  const ended = END_OF_FLAGS.test(rest);
  return { flags, ended, rest: ended ? rest.replace(END_OF_FLAGS, "").trimStart() : rest };
}

/** The flags that `text` consists of, if it is nothing but ours and near misses of vital ones. */
function asOnlyFlags(text: string, table: FlagTable): Written[] | undefined {
  const vital = Object.keys(table).filter((name) => table[name]?.vital);
  const guess = (name: string): string | undefined => nearMiss(name.replace(/\d+$/, ""), vital);
  const run: Written[] = [];
  for (let rest = text; rest !== ""; ) {
    const flag = takeFlag(rest, table, guess);
    // A closing `--help` is nearly always about the program that the task names.
    if (!flag || flag.spec?.key === "help") return undefined;
    if (!flag.spec) {
      const meant = table[guess(flag.name) ?? ""];
      const value = flag.value ?? flag.name.match(/\d+$/)?.[0] ?? "";
      if (!meant || (meant.value && meant.value.read(value) === undefined)) return undefined;
    }
    run.push(flag);
    rest = flag.rest;
  }
  return run;
}

/** Whether the place between `before` and `after` is in backticks or double quotes, or follows a `--`. */
function isShielded(before: string, after: string): boolean {
  const inside = (mark: string): boolean => before.split(mark).length % 2 === 0 && after.split(mark).length % 2 === 0;
  return inside("`") || inside('"') || /(?:^|\s)--$/.test(before.trimEnd().slice(-3));
}

/** The text, split before each flag near its end. "Document the --verify flag" speaks of a flag, and gives none. */
function splitsOf(text: string): [before: string, after: string][] {
  const offset = Math.max(0, text.length - TRAILING_REACH);
  return [...text.slice(offset).matchAll(FLAG_ANYWHERE)]
    .slice(-MOST_FLAGS)
    .map(({ index }): [string, string] => [text.slice(0, offset + index), text.slice(offset + index)])
    .filter(([before]) => !/\bthe $/i.test(before.slice(-5)));
}

/** Splits off the flags that end `text`. A limit also counts before any other flag, even one that stays in the text. */
export function takeTrailingFlags(text: string, table: FlagTable, earlier: Options): { flags: Options; rest: string } {
  const { flags, rest } = takeLastFlags(text, table, earlier);
  for (const [before, after] of splitsOf(rest)) {
    const flag = takeFlag(after, table);
    const isLimit = flag?.spec?.limit && flag.spec.value?.read(flag.value ?? "") && !(flag.spec.key in flags);
    if (flag && isLimit && FLAG_AHEAD.test(flag.rest) && !isShielded(before, after))
      return takeTrailingFlags(before + flag.rest, table, apply(flags, flag, table));
  }
  return { flags, rest };
}

function takeLastFlags(text: string, table: FlagTable, earlier: Options): { flags: Options; rest: string } {
  for (const [before, after] of splitsOf(text)) {
    const run = asOnlyFlags(after, table);
    if (!run) continue;
    if (isShielded(before, after)) break;
    return { flags: run.reduce((flags, flag) => apply(flags, flag, table), earlier), rest: before.trimEnd() };
  }
  return { flags: earlier, rest: text };
}

/** Remarks for the start notice about flags of ours that stayed in the text. */
export function remarkOnStrayFlags(text: string, table: FlagTable, where: string): string[] {
  const stray = [...text.matchAll(FLAG_ANYWHERE)].filter(
    ([, dashes, name = ""]) => dashes !== "-" && name !== "help" && Object.hasOwn(table, name.toLowerCase()),
  );
  const names = [...new Set(stray.map(([typed]) => typed))];
  return names.length > 0 ? [`${names.join(", ")} stayed in the text and was not applied. Flags go ${where}.`] : [];
}
