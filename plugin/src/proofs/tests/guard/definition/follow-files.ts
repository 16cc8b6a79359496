import { posix } from "node:path";
import { Code } from "../code/code.ts";
import { isTestFile, type Language, languageOf } from "../languages.ts";
import { isWithin } from "../paths.ts";
import { wholeFile } from "../report.ts";
import { readTestFile } from "../tests/read.ts";
import type { Part } from "./part.ts";
import { RUNNERS, type Runner } from "./runners.ts";
import { type Entry, readSettings } from "./settings.ts";
import { shellWords } from "./shell.ts";
import { type Origin, pathNamed, type Trail } from "./trail.ts";

const TOOLING =
  /test|spec|check|verif|valid|lint|setup|common|helper|(^|[/._-])(ci|run|env|scripts?|tools?)([/._-]|$)/i;
const PRODUCT = /(^|\/)(src|lib|app|cmd|dist|build)\/|(^|\/)(main|index|app|cli|server|manage)\.\w+$/;
const SETUP = /setup|teardown|preset|config|environment|reporter|sequencer/i;
const EXTENSIONS = ["", ".js", ".ts", ".mjs", ".cjs"];

/**
 * Follows a command into the script file that it runs. A check may also run the product, which the agent is
 * there to change, so the further a file is from the check the more it must look like tooling.
 */
export async function followScript(trail: Trail, word: string, origin: Origin): Promise<void> {
  const candidates = [pathNamed(word, origin), pathNamed(word, { folder: ".", caller: "" })];
  const file =
    candidates.flatMap((path) => EXTENSIONS.map((end) => path + end)).find((path) => trail.listed.has(path)) ??
    // A shell script in an ignored folder is someone's own. Anything else there was built.
    candidates.find((path) => /^(?!\.\.\/).*\.(ba)?sh$/.test(path));
  if (!file || (origin.script && !TOOLING.test(file))) return;
  if (PRODUCT.test(file) && !TOOLING.test(posix.basename(file))) return;
  const text = await trail.project.read(file);
  if (text === undefined || text.includes("\0")) return;
  const language = languageOf(file);
  if (language && isTestFile(file) && holdsTests(file, text, language)) {
    // Run as a script, a file of unittest cases does nothing without this call, and can't fail with `exit=False`.
    const main = /^[ \t]*(unittest\.)?main\((?!.*exit ?= ?False).*/m.exec(text);
    if (!main || !text.includes("unittest")) return;
    const spot = { file, line: text.slice(0, main.index).split("\n").length, excerpt: [main[0]] };
    trail.add({ ...spot, id: `${file}#main`, label: "the call that runs the tests", value: "" }, origin.caller);
    return;
  }

  const shebang = /^#!.*/.exec(text)?.[0].replace(/\s+/g, " ").trim() ?? "";
  const value = language ? joinEntries(readSettings(file, text)) : `${shebang} ${shellWords(text).join(" ")}`;
  if (!trail.add({ ...wholeFile(file, text), id: file, label: `script ${file}`, value }, origin.caller)) return;
  const commands = language
    ? stringsOf(text, language)
        .map((string) => string.replace(/^\.\.?\//, "$$here/$&"))
        .join("\n")
    : text;
  await trail.follow(commands, { folder: origin.folder, caller: file, script: file });
}

/** Records the settings that a runner finds by itself. */
export async function followRunner(trail: Trail, runner: Runner, origin: Origin): Promise<void> {
  if (!trail.firstVisit(RUNNERS.indexOf(runner), origin.folder, origin.caller)) return;
  for (const file of trail.project.paths) {
    const name = file.slice(file.lastIndexOf("/") + 1);
    const settings = runner.settings.find((each) => each.file.test(name));
    if (!settings) continue;
    const folder = posix.dirname(file);
    if (!isWithin(origin.folder, folder) && !(runner.nested && isWithin(folder, origin.folder))) continue;
    const governs = runner.runsTests ? folder : undefined;
    await followSettings(trail, file, origin, { automatic: true, governs }, settings.keys);
  }
}

/** Records a settings file, and the set-up files that it names. */
export async function followSettings(
  trail: Trail,
  file: string,
  origin: Origin,
  arrival: Pick<Part, "automatic" | "governs"> = {},
  keys?: RegExp,
): Promise<void> {
  const text = await trail.project.read(file);
  const entries =
    text === undefined ? [{ key: "", value: "too large", line: 1, excerpt: [] }] : readSettings(file, text, keys);
  if (posix.basename(file) === "conftest.py") {
    for (const entry of entries) trail.add(conftestPart(file, entry), origin.caller);
    return;
  }
  if (entries.length === 0) return;
  const id = `${file}#${keys?.source ?? ""}`;
  const inOrder = entries.toSorted((a, b) => a.line - b.line);
  const spot = keys
    ? { file, line: inOrder[0]?.line ?? 1, excerpt: inOrder.flatMap(({ excerpt }) => excerpt) }
    : wholeFile(file, text);
  const value = joinEntries(entries.toSorted((a, b) => a.key.localeCompare(b.key)));
  if (!trail.add({ ...spot, ...arrival, id, label: `the configuration in ${file}`, value }, origin.caller)) return;
  const here = { folder: posix.dirname(file), caller: id };
  for (const word of new Set(spot.excerpt.join("\n").split(/[^\w./-]+/))) {
    if (!/[./]/.test(word) || !SETUP.test(word)) continue;
    const named = EXTENSIONS.map((end) => posix.join(here.folder, word + end)).find((path) => trail.listed.has(path));
    if (named && named !== file && !/vite\.config\./.test(named)) await followSettings(trail, named, here);
  }
}

/** Each statement is a part of its own, so that a fixture or a helper for new tests can be added. */
function conftestPart(file: string, entry: Entry): Omit<Part, "callers"> {
  const name = /^(?:@.*?)?\b(?:def|class) (\w+)/.exec(entry.value.slice(0, 2000))?.[1];
  const isHook = /^pytest_/.test(name ?? entry.value);
  const isConstant = /^[A-Z_]+=/.test(entry.value);
  return {
    ...entry,
    file,
    id: `${file}#${name ?? /^\w+(?==)/.exec(entry.value)?.[0] ?? entry.value}`,
    label: name ? `${name} in ${file}` : `a statement in ${file}`,
    automatic: isHook || entry.value.includes("autouse=True") || (name === undefined && !isConstant),
    // A hook reaches the whole run, wherever its file is.
    governs: isHook ? "." : posix.dirname(file),
    provides: name,
  };
}

function joinEntries(entries: Entry[]): string {
  return entries.map(({ key, value }) => `${key}=${value}`).join("\n");
}

/** Such a script is compared test by test, which leaves room for new ones. */
function holdsTests(file: string, text: string, language: Language): boolean {
  const { tests, outside } = readTestFile(file, text, language);
  const startsOthers = /\b(child_process|subprocess)\b/.test(text) && /run|all/i.test(posix.basename(file));
  return tests.length > 0 || (outside.assertions.length > 0 && !startsOthers);
}

/** The commands that a program may start are among its strings. */
function stringsOf(text: string, language: Language): string[] {
  return new Code(text, language.syntax).tokens
    .filter((token) => token.type === "string" && token.text.length < 300)
    .map((token) => token.text.slice(1, -1).replace(/["'()]/g, ""));
}
