// Files that hold a check's settings, or tests, beside the product's code. Only the check's own pieces count as tests.

import { applyEdits, modify, parse } from "jsonc-parser";
import { testsInside, withTestsOf } from "./rust.ts";

/** What a check is known to use: `program`, `script name`, and `make name` for a target or a variable. */
type Uses = ReadonlySet<string>;

interface SharedFormat {
  /** Its pieces are tests, and not settings. */
  holdsTests?: true;
  /** The check's own pieces, by key. */
  own(text: string, uses: Uses): Map<string, string>;
  /** `text` with its own pieces replaced by those of `other`. */
  swap(text: string, other: string, uses: Uses): string;
}

/** The runners whose settings count whether or not the check is seen to start them. */
const ALWAYS = ["jest", "mocha", "ava", "c8", "nyc", "pytest", "coverage"];

export function scriptsOf(text: string): Map<string, string> {
  const scripts = Object.entries(parse(text.trim())?.scripts ?? {});
  // What `npm init` leaves there is no check yet.
  return new Map(scripts.flatMap(([name, line]) => (/no test specified/.test(`${line}`) ? [] : [[name, `${line}`]])));
}

const packageJson: SharedFormat = {
  own(text, uses) {
    const data = parse(text.trim()) ?? {};
    const keys = [...ALWAYS, ...(uses.has("eslint") ? ["eslintConfig", "eslintIgnore"] : [])];
    const pieces = [
      ...[...scriptsOf(text)]
        .filter(([name]) => uses.has(`script ${name}`))
        .map(([name, line]) => [["scripts", name], line]),
      ...keys.filter((key) => data[key] !== undefined).map((key) => [[key], data[key]]),
    ];
    return new Map(pieces.map(([path, value]) => [JSON.stringify(path), JSON.stringify(value)]));
  },
  swap(text, other, uses) {
    const [ours, theirs] = [this.own(text, uses), this.own(other, uses)];
    const keys = [...new Set([...ours.keys(), ...theirs.keys()])].filter((key) => ours.get(key) !== theirs.get(key));
    const value = (key: string): unknown => parse(theirs.get(key) ?? "");
    return keys.reduce((json, key) => applyEdits(json, modify(json, JSON.parse(key), value(key), {})), text);
  },
};

/** `piece` matches each piece of such a file, with its key as the first group. */
function inPieces(piece: RegExp, isOwn: (key: string, uses: Uses) => boolean): SharedFormat {
  return {
    own(text, uses) {
      const pieces = new Map<string, string>();
      for (const [found, key = ""] of text.replaceAll("\r", "").matchAll(piece))
        if (isOwn(key, uses)) pieces.set(key, `${pieces.get(key) ?? ""}${found.trimEnd()}\n`);
      return pieces;
    },
    swap(text, other, uses) {
      const theirs = this.own(other, uses);
      const swapped = text.replaceAll("\r", "").replace(piece, (found, key: string) => {
        const taken = isOwn(key, uses) ? (theirs.get(key) ?? "") : found;
        theirs.delete(key);
        return taken;
      });
      return [swapped, ...theirs.values()].join("\n");
    },
  };
}

/** For settings that are nested in code, where only the whole file can be put back. */
const whole = (piece: RegExp): SharedFormat => ({ ...inPieces(piece, () => true), swap: (_, other) => other });

const SECTION = /^\[+([^\]\n]+)\].*(?:\n(?!\[).*)*/gm;
/** A rule with its recipe, or a variable. */
export const MAKE_PIECE = /^(?:export +|override +)*([^\s:=#][^:=#\n]*?) *[:?+!]*[:=].*(?:(?:(?<=\\)\n|\n+\t).*)*/gm;
/** A CMake command. Its key is its name and first argument. */
const CMAKE_COMMAND =
  /^[ \t]*(?!(?:end|else)?(?:if|foreach|function|macro)\b)(\w+ *\(\s*(?:NAME\s+)?[^\s)]*)(?:"[^"]*"|[^")])*\).*/gm;
export const MAKEFILE = /(^|\/)((GNU)?[Mm]akefile|[^/]*\.mk)$/;

const toolOf = (section: string): string => /^(?:tool[.:])?(\w*)/.exec(section.replace(/^testenv/, "tox"))?.[1] ?? "";

const FORMATS: [RegExp, SharedFormat][] = [
  [/(^|\/)package\.json$/, packageJson],
  [
    /(^|\/)(pyproject\.toml|setup\.cfg|tox\.ini)$/,
    inPieces(
      SECTION,
      (key, uses) =>
        ALWAYS.includes(toolOf(key)) || (!/^(uv|poetry|hatch|pdm)$/.test(toolOf(key)) && uses.has(toolOf(key))),
    ),
  ],
  [
    /(^|\/)Cargo\.toml$/,
    inPieces(SECTION, (key, uses) => key === "test" || (key.includes("lints") && uses.has("clippy"))),
  ],
  [/\.rs$/, { holdsTests: true, own: (text, uses) => testsInside(uses.has("cargo") ? text : ""), swap: withTestsOf }],
  [/(^|\/)CMakeLists\.txt$/, inPieces(CMAKE_COMMAND, (key) => /test/i.test(key))],
  [MAKEFILE, inPieces(MAKE_PIECE, (key, uses) => key.split(" ").some((name) => uses.has(`make ${name}`)))],
  [/(^|\/)vite\.config\.\w+$/, whole(/^([ \t]*)test: *\{(?:.*\},?$|[\s\S]*?^\1\})|\btest: *\{.*/gm)],
  [/(^|\/)build\.gradle(\.kts)?$/, whole(/^((?:tasks\.)?\S*\b[Tt]est\b\S*) *\{[\s\S]*?^\}/gm)],
  [/(^|\/)pom\.xml$/, whole(/<(skip\w*|maven\.test\.[\w.]+|testFailureIgnore|exclude\w*)>[^<]*/g)],
];

export function sharedFormatOf(path: string): SharedFormat | undefined {
  return FORMATS.find(([name]) => name.test(path))?.[1];
}
