// Finds the scripts, targets and settings that a check uses. `cd` is not followed: a name matches in any folder.

import { posix } from "node:path";
import picomatch from "picomatch";
import { addIfNew, addToGroup } from "../../basics/collections.ts";
import { mapInBatches } from "../../system/files.ts";
import { holdsTests } from "./names.ts";
import { MAKE_PIECE, MAKEFILE, scriptsOf, sharedFormatOf } from "./shared.ts";
import { type SimpleCommand, shellCommands } from "./shell.ts";

/** The project's files at one moment. Paths have forward slashes, and start at the workspace's root. */
export interface Files {
  paths: string[];
  read(path: string): Promise<string | undefined>;
}

export interface Trail {
  /** Every command on the way. One whose output is piped ends in ` |`. */
  commands: string[];
  /** The scripts that are run, and the settings that are read. */
  files: Set<string>;
  uses: Set<string>;
  /** The existing files, scripts and targets that the check's own command names. */
  entries: Set<string>;
}

const PACKAGE_MANAGER = /^(npm|pnpm|yarn|bun|turbo|lerna|nx|run-[sp]|npm-run-all2?|--run)$/;
const INTERPRETER = /^((ba|z|da)?sh|source|\.|node|tsx|ts-node|bun|deno|python[\d.]*|ruby|perl|php|pwsh)$/;
const NAMES_A_FILE = /^(-[crp]|--(config(-file)?|project|rcfile|require|import|loader|preload|test-reporter))$/;
/** Words that come before the program. */
const PRELUDE = /^(\w+=|-|\d+[sm]?$|(if|then|else|elif|do|while|!|\{|exec|env|time|timeout|command|cross-env)$)/;
const TOOLING = /test|spec|check|verif|lint|bench|score|(^|[/._-])(ci|run|env|common|scripts?|tools?)([/._-]|$)/i;
const PRODUCT = /(^|\/)((src|lib|app|cmd|dist|bin)\/|(main|index|app|cli|server|manage|build)\.\w+$)/;
const SET_UP = /setup|teardown|preset|reporter|sequencer/i;
const SOURCES = /\.(c|cc|cpp|h|o|go|rs|java|[jt]sx?|py)\b/;
/** These change how every recipe runs, though none names them. */
const MAKE_GLOBALS = ["SHELL", ".SHELLFLAGS", "MAKEFLAGS", "PATH", ".IGNORE", ".ONESHELL"];
const MOST_COMMANDS = 5000;

/** The files that a program reads by itself, beyond those that names.ts knows. */
const SETTINGS: [program: RegExp, files: RegExp][] = [
  [/^(npm|pnpm|yarn)$/, /^\.(npm|yarn)rc$/],
  [/^bun$/, /^bunfig\.toml$/],
  [/^(vue-)?tsc$/, /^tsconfig(\.base)?\.json$/],
  [/^eslint$/, /^(eslint\.config\.|\.eslint(rc|ignore))/],
  [/^prettier$/, /^(prettier\.config\.|\.prettier(rc|ignore))/],
  [/^biome$/, /^biome\.jsonc?$/],
  [/^ruff$/, /^\.?ruff\.toml$/],
  [/^mypy$/, /^\.?mypy\.ini$/],
  [/^flake8$/, /^\.flake8$/],
  [/^tox$/, /^tox\.toml$/],
  [/^golangci-lint$/, /^\.golangci\./],
  [/^clippy$/, /^\.?clippy\.toml$/],
  [/^rubocop$/, /^\.rubocop.*\.yml$/],
  [/^rake$/, /^Rakefile$/],
  [/^just$/, /^\.?justfile$/i],
  [/^task$/, /^taskfile\.ya?ml$/i],
];

class Tracer implements Trail {
  readonly commands: string[] = [];
  readonly files = new Set<string>();
  readonly uses = new Set<string>();
  readonly entries = new Set<string>();
  readonly #project: Files;
  #names?: Map<string, string[]>;
  readonly #followed = new Set<string>();

  constructor(project: Files) {
    this.#project = project;
  }

  /** Made on demand, as the loop's start waits for it. */
  get #byName(): Map<string, string[]> {
    if (this.#names) return this.#names;
    this.#names = new Map();
    for (const path of this.#project.paths) addToGroup(this.#names, path.slice(path.lastIndexOf("/") + 1), path);
    return this.#names;
  }

  #isNew(...key: string[]): boolean {
    return addIfNew(this.#followed, key.join("\0"));
  }

  /** The least deep of the files whose path ends as the word does. */
  #named(word: string): string[] {
    const tail = word.replace(/^(\$\{?\w+\}?\/|\.\.?\/|<rootDir>\/)+/, "");
    const found = ["", ".js", ".ts", ".mjs", ".cjs"].flatMap((end) =>
      (this.#byName.get(posix.basename(tail + end)) ?? []).filter((path) => `/${path}`.endsWith(`/${tail}${end}`)),
    );
    const depth = (path: string): number => path.split("/").length;
    const least = Math.min(...found.slice(0, 1000).map(depth));
    return found.filter((path) => depth(path) === least);
  }

  #texts(paths: string[]): Promise<string[]> {
    return mapInBatches(paths, async (path) => (await this.#project.read(path)) ?? "");
  }

  /** `depth` is 0 in the check itself, 1 in a package's script or a recipe, and 2 in a file. */
  async follow(script: string, depth: number): Promise<void> {
    for (const command of shellCommands(script)) {
      const isText = /^(echo|printf|grep)$/.test(command.words[0] ?? "");
      if (!isText && this.commands.length < MOST_COMMANDS) await this.#followCommand(command, depth);
    }
  }

  /** Any word may be the program, since wrappers such as `npx`, `uv run` and `python -m` are past counting. */
  async #followCommand({ words, piped }: SimpleCommand, depth: number): Promise<void> {
    this.commands.push([...words.filter((word) => !/\s/.test(word)), ...(piped ? ["|"] : [])].join(" "));
    const run = [words.find((word) => !PRELUDE.test(word) && word !== ".") ?? ""].filter((word) => /[/.]/.test(word));
    const split = words.slice(0, 200).flatMap((word) => /^(--[\w-]+)=(.+)/.exec(word)?.slice(1) ?? word);
    for (const [index, word] of split.entries()) {
      const program = posix.basename(word).replace(/(@[\w.]+|\.(exe|cmd|[cm]?js))$/, "");
      const after = split.slice(index + 1);
      const operands = after.filter((arg, at) => !arg.startsWith("-") && !NAMES_A_FILE.test(after[at - 1] ?? ""));
      const inner = word.replace(/^(npm|pnpm|yarn):/, "$1 run ");
      if (/\s/.test(inner) && this.#isNew(inner)) await this.follow(inner, depth);
      this.uses.add(program);
      if (PACKAGE_MANAGER.test(program)) for (const name of operands) await this.#followScripts(name, depth);
      if (/^g?make$/.test(program)) await this.#followMake(operands, depth);
      if (INTERPRETER.test(program) && !after.some((arg) => /^(-[me]|--(check|eval))$/.test(arg)))
        run.push(operands.find((operand) => operand !== "run") ?? "");
      if (NAMES_A_FILE.test(word) && /\./.test(after[0] ?? ""))
        for (const file of this.#named(after[0] ?? "")) if (!PRODUCT.test(file)) await this.#followFile(file);
      for (const [, settings] of SETTINGS.filter(([reader]) => reader.test(program) && this.#isNew(reader.source)))
        for (const [name, paths] of this.#byName)
          if (settings.test(name)) for (const file of paths) await this.#followFile(file);
      const tests = depth === 0 && /[/.]/.test(word) && word.replace(/^\.\/|\/$|::.*/g, "");
      if (tests && this.#project.paths.some((path) => `/${path}/`.includes(`/${tests}/`) && holdsTests(path)))
        this.entries.add(word);
    }
    // A check may also run the product, which the agent is there to change.
    for (const word of run) {
      const isOurs = (file: string): boolean =>
        PRODUCT.test(file) ? TOOLING.test(posix.basename(file)) : TOOLING.test(file) || (depth < 2 && !piped);
      for (const file of this.#named(word).filter(isOurs)) {
        if (depth === 0) this.entries.add(word);
        await this.#followFile(file);
      }
    }
  }

  async #followFile(file: string): Promise<void> {
    if (sharedFormatOf(file) || !this.#isNew("file", file)) return;
    this.files.add(file);
    const text = (await this.#project.read(file)) ?? "";
    if (text.includes("\0")) return;
    if (/\.(ba)?sh$|justfile$/i.test(file) || /^#!.*sh\b/.test(text)) await this.follow(text, 2);
    else await this.followSetUp(text, !/child_process|subprocess/.test(text));
  }

  /** A program or a configuration names its set-up files, and the commands that it starts, in strings. */
  async followSetUp(text: string, onlyFiles: boolean): Promise<void> {
    for (const [, , string = ""] of text.matchAll(/(["'`])([^"'`\n]{1,300})\1/g)) {
      if (/\s/.test(string) && !onlyFiles) await this.follow(string, 2);
      else if (SET_UP.test(string) && /[./]/.test(string))
        for (const file of this.#named(string)) await this.#followFile(file);
    }
  }

  async #followScripts(wanted: string, depth: number): Promise<void> {
    if (!wanted || !this.#isNew("script", wanted)) return;
    const name = /^(t|tst)$/.test(wanted) ? "test" : wanted;
    const fits = name.includes("*") && name.length < 100 ? picomatch(name) : (key: string) => key === name;
    for (const text of await this.#texts(this.#byName.get("package.json") ?? [])) {
      const scripts = scriptsOf(text);
      for (const key of [...scripts.keys()].filter((each) => fits(each))) {
        if (depth === 0) this.entries.add(`script ${wanted}`);
        for (const part of [`pre${key}`, key, `post${key}`]) {
          this.uses.add(`script ${part}`);
          await this.follow(scripts.get(part) ?? "", 1);
        }
      }
    }
  }

  /** The goals, their prerequisites and the variables in their recipes. What builds the product is left out. */
  async #followMake(operands: string[], depth: number): Promise<void> {
    const texts = await this.#texts(this.#project.paths.filter((path) => MAKEFILE.test(path)));
    const pieces = texts.flatMap((text) => [...text.replaceAll("\r", "").matchAll(MAKE_PIECE)]);
    const piecesOf = (name: string): string[] =>
      pieces.flatMap(([text, key = ""]) =>
        key.split(" ").includes(name) ? text.replace(/^[^:=]*[:?+!]*[:=]/, "") : [],
      );
    const first = pieces.find(([text]) => /^\w[^=\n]*:(?!=)/.test(text))?.[1] ?? "";
    const named = operands.filter((word) => piecesOf(word).length > 0);
    const goals = new Set(named.length > 0 ? named : [first]);
    if (depth === 0) for (const goal of named) this.entries.add(`make ${goal}`);
    for (const name of MAKE_GLOBALS) this.uses.add(`make ${name}`);
    const expand = (text: string): string =>
      text.replace(/\$[({]([\w.-]+)[)}]/g, (_, name: string) => {
        const value = name === "MAKE" ? "make" : piecesOf(name).join(" ");
        // A variable that lists source files is no part of the check, as ordinary work adds to it.
        if (!SOURCES.test(value) || /test/i.test(name)) this.uses.add(`make ${name}`);
        return value.slice(0, 2000);
      });
    for (const goal of goals) {
      if (!this.#isNew("make", goal)) continue;
      this.uses.add(`make ${goal}`);
      // Make does nothing for a goal that is a file and up to date.
      if (TOOLING.test(goal)) for (const file of this.#byName.get(goal) ?? []) this.files.add(file);
      for (const rule of piecesOf(goal)) {
        const [prerequisites = "", ...recipe] = expand(expand(rule))
          .replaceAll("\\\n", " ")
          .replace(";", "\n")
          .split("\n");
        for (const name of prerequisites.split(/\s+/)) if (/^(?!(all|build)$)[\w-]+$/.test(name)) goals.add(name);
        for (const line of recipe) await this.follow(line.replace(/^\s*[@+-]+/, ""), 1);
      }
    }
  }
}

/** Follows a command through scripts, targets and settings. */
export async function trace(command: string, project: Files): Promise<Trail> {
  const tracer = new Tracer(project);
  await tracer.follow(command, 0);
  const settings = project.paths.filter((path) => /(^|\/)(jest|vitest|vite)\.config\.\w+$|(^|\/)\.mocharc/.test(path));
  for (const path of settings) await tracer.followSetUp((await project.read(path)) ?? "", true);
  return tracer;
}
