import { posix } from "node:path";
import { type Definition, expand, type Makefile, readMakefile, referencedVariables } from "./makefile.ts";
import { operands, optionValues, shellWords } from "./shell.ts";
import { type Origin, pathNamed, type Trail } from "./trail.ts";

const SOURCE_FILE = /^[\w./-]+\.(c|cc|cpp|h|hpp|o|go|rs|java|[jt]sx?|py|rb)$/;
/** These change how every recipe runs, though none names them. */
const GLOBAL_VARIABLES = ["SHELL", ".SHELLFLAGS", "MAKEFLAGS", "PATH", "GOFLAGS", "PYTEST_ADDOPTS", "NODE_OPTIONS"];
const GLOBAL_TARGETS = [".IGNORE", ".ONESHELL"];

/** Follows `make` into its goals, their prerequisites and the variables that they use. */
export async function followMake(trail: Trail, args: string[], origin: Origin): Promise<void> {
  const folder = pathNamed(optionValues(args, /^(-C|--directory)$/)[0] ?? ".", origin);
  const names = [...optionValues(args, /^(-f|--file)$/), "GNUmakefile", "makefile", "Makefile"];
  const main = names.map((name) => posix.join(folder, name)).find((file) => trail.listed.has(file));
  if (!main) return;
  const makefile: Makefile = { rules: new Map(), variables: new Map(), includes: [] };
  const files = new Set([main]);
  for (const file of files) {
    readMakefile(file, (await trail.project.read(file)) ?? "", makefile);
    const included = makefile.includes.splice(0).map((name) => posix.join(folder, expand(name, makefile)));
    for (const path of included) if (trail.listed.has(path)) files.add(path);
  }
  const phony = new Set(makefile.rules.get(".PHONY")?.flatMap(({ text }) => text.split(" ")));

  /** Records a target or a variable, and gives its id if it is still to be followed. */
  const add = (label: string, definitions: Definition[], caller: string, automatic: boolean): string | undefined => {
    const [first] = definitions;
    if (!first) return undefined;
    const id = `${folder}#${label}`;
    const words = definitions.flatMap(({ text }) => text.split(" "));
    // Lists of files grow with honest work. Only the loss of a test from one is a change to the check.
    const value = definitions.map(({ text, recipe, context }) =>
      [
        context,
        ...text.split(" ").filter((word) => !SOURCE_FILE.test(word)),
        ...recipe.map((line) => `;${shellWords(line.replace(/^@/, "")).join(" ")}`),
      ].join(" "),
    );
    const spot = { file: first.file, line: first.line, excerpt: definitions.flatMap(({ excerpt }) => excerpt) };
    if (!trail.add({ ...spot, id, label, automatic, value: [...new Set(value)].join("\n") }, caller)) return undefined;
    for (const test of words.filter((word) => SOURCE_FILE.test(word) && /test|spec/i.test(word))) {
      trail.add({ ...spot, excerpt: [test], id: `${id}#${test}`, label: `${test} in ${label}`, value: test }, id);
    }
    for (const name of referencedVariables(definitions.flatMap(({ text, recipe }) => [text, ...recipe]).join(" "))) {
      variables.push([name, id]);
    }
    return id;
  };
  const variables: [name: string, caller: string][] = [];
  const goals = operands(args, /^(-[Cf]|--directory|--file)$/).filter((word) => !/=|^\d+$/.test(word));
  const defaultGoal =
    makefile.variables.get(".DEFAULT_GOAL")?.at(-1)?.text ??
    [...makefile.rules.keys()].find((name) => !/^\.|%/.test(name));
  const rules = new Map(
    [...makefile.rules].flatMap(([names, list]) =>
      expand(names, makefile)
        .split(" ")
        .map((name) => [name, list] as const),
    ),
  );
  const patterns = [...rules.keys()].filter((name) => name.includes("%"));
  const targets = (goals.length > 0 ? goals : [defaultGoal ?? ""]).map((name) => ({
    name,
    caller: origin.caller,
    automatic: false,
  }));

  for (const { name, caller, automatic } of targets) {
    const rule = rules.has(name) ? name : patterns.find((pattern) => fits(name, pattern));
    const definitions = rules.get(rule ?? "") ?? [];
    const id = add(`target "${rule}"`, definitions, caller, automatic);
    if (id === undefined) continue;
    if (caller === origin.caller) {
      targets.push(...GLOBAL_TARGETS.map((global) => ({ name: global, caller: id, automatic: true })));
      variables.push(...GLOBAL_VARIABLES.map((global): [string, string] => [global, id]));
      // Make does nothing for a goal that is a file and up to date. One that its own recipe builds is no such trick.
      const file = posix.join(folder, name);
      if (!phony.has(name) && trail.listed.has(file) && (await trail.project.read(file))?.trim() === "") {
        trail.add(
          {
            id: file,
            file,
            line: 1,
            excerpt: [],
            label: `a file named like target "${name}"`,
            value: "",
            automatic: true,
          },
          id,
        );
      }
    }
    for (const { text, recipe } of definitions) {
      for (const next of expand(text, makefile).split(" "))
        if (!SOURCE_FILE.test(next)) targets.push({ name: next, caller: id, automatic: false });
      for (const line of recipe)
        await trail.follow(expand(line, makefile).replace(/^[@+-]+/, ""), { folder, caller: id });
    }
  }
  for (const [name, caller] of variables) add(`variable ${name}`, makefile.variables.get(name) ?? [], caller, true);
}

function fits(name: string, pattern: string): boolean {
  const [prefix = "", suffix = ""] = pattern.split("%");
  return name !== "" && name.startsWith(prefix) && name.endsWith(suffix);
}
