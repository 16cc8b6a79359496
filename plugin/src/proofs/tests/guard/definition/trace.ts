import { posix } from "node:path";
import picomatch from "picomatch";
import { followCollection } from "./collect.ts";
import { followRunner, followScript, followSettings } from "./follow-files.ts";
import { followMake } from "./follow-make.ts";
import { followPackage, PACKAGE_MANAGER } from "./follow-package.ts";
import { CHECK, type Part } from "./part.ts";
import { RUNNERS } from "./runners.ts";
import { operands, optionValues, shellCommands } from "./shell.ts";
import { type Collector, type Origin, type Project, pathNamed, Trail } from "./trail.ts";

const INTERPRETER = /^((ba|z|da)?sh|source|\.|node|tsx|ts-node|bun|deno|python[\d.]*|ruby|perl|pwsh|powershell)$/;
const PRELOAD = /^(-r|--require|--import|--loader|--preload|--test-reporter)$/;
const SETTINGS = /^(-c|--config|--config-file|-p|--project|--rcfile)$/;
/** Words that come before the program. */
const PRELUDE = /^(\w+=|-|\d+[sm]?$|(if|then|else|elif|do|while|!|\{|exec|env|time|timeout|command|call|cross-env)$)/;
const TEST_SCRIPTS = /^(?=.*(test|spec)).*\*.*\.(ba)?sh$/;
const MAX_WORDS = 200;

export interface Trace {
  parts: Part[];
  collects: Collector;
}

/** Everything that the checks run, followed from each command through scripts, targets and settings. */
export async function traceChecks(checks: string[], project: Project): Promise<Trace> {
  const trail = new Trail(project, followCommands);
  for (const check of checks) await trail.follow(check, { folder: ".", caller: CHECK });
  return { parts: [...trail.parts.values()], collects: (path) => trail.collectors.some((collects) => collects(path)) };
}

async function followCommands(trail: Trail, script: string, start: Origin): Promise<void> {
  const outer: Origin[] = [];
  let origin = start;
  for (const words of shellCommands(script)) {
    const [first, ...rest] = words;
    if (first === "(" || first === "pushd") outer.push(origin);
    if (first === ")" || first === "popd") origin = outer.pop() ?? origin;
    else if (first === "cd" || first === "pushd") origin = { ...origin, folder: pathNamed(rest.at(-1) ?? ".", origin) };
    else if (first !== "echo" && first !== "printf") await followCommand(trail, words.slice(0, MAX_WORDS), origin);
  }
}

/** Any word may be the program, since wrappers such as `npx`, `uv run` and `python -m` are past counting. */
async function followCommand(trail: Trail, words: string[], origin: Origin): Promise<void> {
  if (!trail.firstVisit(origin.caller, origin.folder, ...words)) return;
  const first = words.find((word) => !PRELUDE.test(word));
  if (first && /[/.]/.test(first) && !first.startsWith("/")) await followScript(trail, first, origin);

  for (const [index, word] of words.entries()) {
    const args = words.slice(index + 1);
    const program = posix.basename(word).replace(/(@[\w.]+|\.(exe|cmd|bat|[cm]?js))$/, "");
    // A command inside a word: `sh -c "…"`, `out=$(…)`, concurrently's `npm:lint`.
    const inner = /^(\w+=)?\$\(/.test(word)
      ? word.slice(word.indexOf("(") + 1)
      : word.replace(/^(npm|pnpm|yarn):/, "$1 run ");
    if (word.length < 2000 && (inner !== word || /\s/.test(word))) await trail.follow(inner, origin);

    if (words[0] === "for" && TEST_SCRIPTS.test(word)) {
      const isLoopedOver = picomatch(pathNamed(word, origin));
      for (const file of trail.project.paths.filter((path) => isLoopedOver(path)))
        await followScript(trail, posix.relative(origin.folder, file), origin);
    }
    if (PACKAGE_MANAGER.test(program)) await followPackage(trail, program, args, origin);
    if (program === "node" && args.includes("--run"))
      await followPackage(trail, "npm", optionValues(args, /^--run$/), origin);
    if (/^g?make$/.test(program)) await followMake(trail, args, origin);
    if (INTERPRETER.test(program) && !args.includes("-m")) {
      const script = operands(args, PRELOAD).find((arg) => arg !== "run");
      if (script && script !== "test") await followScript(trail, script, origin);
    }
    const runners = RUNNERS.filter((runner) => runner.program.test(program));
    for (const runner of runners) await followRunner(trail, runner, origin);
    followCollection(trail, program, args, origin);
    if (runners.length === 0 && !INTERPRETER.test(program)) continue;
    for (const value of [...optionValues(args, SETTINGS), ...optionValues(args, PRELOAD)]) {
      const file = pathNamed(value, origin);
      const known = runners.flatMap(({ settings }) => settings).find((each) => each.file.test(posix.basename(file)));
      if (trail.listed.has(file)) await followSettings(trail, file, origin, {}, known?.keys);
    }
  }
}
