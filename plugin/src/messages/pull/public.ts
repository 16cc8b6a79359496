// Text that crosses between a loop and a forge, where anybody may read it.

import { existsSync } from "node:fs";
import { homedir } from "node:os";
import type { Loop } from "../../engine/loop.ts";
import { plainText } from "../../system/terminal.ts";

const HIDDEN = "***";
const SECRET_NAME = /token|secret|passw(or)?d|credential|(api|access|private)_?key/i;
const SHORTEST_SECRET = 8;
const SECRET_SHAPES = [
  /\b(gh[pousr]_|github_pat_|glpat-|sk-|xox[abprs]-|npm_|AIza)[\w-]{20,}|\bAKIA[A-Z\d]{16}\b|\beyJ[\w-]+\.[\w-]+\.[\w-]+/g,
  /-----BEGIN [A-Z ]*PRIVATE KEY-----[\s\S]*?(-----END [A-Z ]*-----|$)/g,
  /(?<=:\/\/[^\s/:@]{0,100}:)[^\s/@]+(?=@)|(?<=\bBearer )[\w.~+/=-]{16,}/g,
  /(?<=\b[A-Z_]{0,40}(TOKEN|SECRET|PASSWORD|_KEY)=)[^\s`]+/g,
];
const ABSOLUTE_PATH = /(?<![\w.~:/\\-])(?:file:\/\/)?(\/[\w.-]+|~|[A-Z]:)((?:[\\/]+[^\s\\/`'"(),;]+)+)/g;
/** These are the same on every machine. */
const SYSTEM_FOLDERS = ["/bin", "/dev", "/etc", "/lib", "/proc", "/usr"];
const CLOSING_KEYWORD = /\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)[*_]*:?[*_]*\s+(?=\S*(?:[#!]|GH-|\/issues\/)\d)/gi;
const ZERO_WIDTH_SPACE = "\u200b";

/** A forge's page hides HTML comments, so whoever has vouched for a text has not seen those. */
export function shownOnPage(text: string): string {
  const shown = text.replace(/(`+)[\s\S]*?\1|<!--[\s\S]*?(?:-->|$)/g, (found, ticks) => (ticks ? found : ""));
  return plainText(shown.replaceAll("\r\n", "\n"))
    .replace(/[\u{e0000}-\u{e007f}]/gu, "")
    .trim();
}

/** Without what looks like a secret, and without the values of those `variables` that are named like one. */
export function withoutSecrets(text: string, variables: NodeJS.ProcessEnv = process.env): string {
  const values = Object.entries(variables).flatMap(([name, value = ""]) =>
    SECRET_NAME.test(name) && value.length >= SHORTEST_SECRET ? value : [],
  );
  return [...values, ...SECRET_SHAPES].reduce<string>((left, secret) => left.replaceAll(secret, HIDDEN), text);
}

function withoutLocalPaths(text: string, folders: string[]): string {
  const relative = folders.reduce(
    (left, folder) => left.replaceAll(`${folder}/`, "").replaceAll(`${folder}\\`, ""),
    text,
  );
  return relative.replaceAll(`${homedir()}/`, "~/").replace(ABSOLUTE_PATH, (path, top: string, rest: string) => {
    // Any other is likely a route, such as /api/users.
    const isLocal = !top.startsWith("/") || (existsSync(top) && !SYSTEM_FOLDERS.includes(top));
    return isLocal ? `…/${rest.split(/[\\/]/).at(-1)}` : path;
  });
}

/** Notifies nobody, and closes no issue. In Markdown, a code span does neither. */
function defused(text: string, isMarkdown: boolean): string {
  return text
    .replace(CLOSING_KEYWORD, "$&issue ")
    .replace(/`[^`\n]+`|(?<![a-z\d])@(?=\w)|&(?=#|commat;)/gi, (found) => {
      if (found.length === 1) return found + ZERO_WIDTH_SPACE;
      return isMarkdown ? found : found.replaceAll("@", `@${ZERO_WIDTH_SPACE}`);
    });
}

export type Cleaner = (text: string) => string;

/** Makes a loop's words fit to publish. Paths in `folders` become relative. */
export function cleanerFor({ definition }: Loop, folders: string[], form: "markdown" | "plain"): Cleaner {
  const { holdout = [] } = definition.options;
  return (text) => {
    const unnamed = holdout.reduce((left, command) => left.replaceAll(`\`${command}\``, "the holdout check"), text);
    return defused(withoutLocalPaths(withoutSecrets(unnamed), folders), form === "markdown");
  };
}

/** For a commit that is going to be pushed. */
export function publicMessage(loop: Loop, root: string, message: string): string {
  return loop.definition.options.pr ? cleanerFor(loop, [root], "plain")(message) : message;
}
