import { posix } from "node:path";
import {
  type Definition,
  defaultGoal,
  expand,
  isPhony,
  type Makefile,
  readMakefile,
  referencedVariables,
  ruleFinder,
} from "./makefile.ts";
import type { Part } from "./part.ts";
import { operands, optionValues, shellWords } from "./shell.ts";
import { type Origin, pathNamed, type Trail } from "./trail.ts";

const SOURCE_FILE = /^[\w./-]+\.(c|cc|cpp|h|hpp|o|go|rs|java|[jt]sx?|py|rb)$/;
/** These change how every recipe runs, though none names them. */
const GLOBAL_VARIABLES = ["SHELL", ".SHELLFLAGS", "MAKEFLAGS", "PATH", "GOFLAGS", "PYTEST_ADDOPTS", "NODE_OPTIONS"];
const GLOBAL_TARGETS = [".IGNORE", ".ONESHELL"];

/** A target or a variable that is still to be recorded. */
interface Wanted {
  name: string;
  caller: string;
  automatic: boolean;
}

/** Follows `make` into its goals, their prerequisites and the variables that they use. */
export async function followMake(trail: Trail, args: string[], origin: Origin): Promise<void> {
  const folder = pathNamed(optionValues(args, /^(-C|--directory)$/)[0] ?? ".", origin);
  const makefile = await loadMakefile(trail, folder, optionValues(args, /^(-f|--file)$/));
  if (!makefile) return;
  const findRule = ruleFinder(makefile);
  const targets: Wanted[] = goalsOf(args, makefile).map((name) => ({ name, caller: origin.caller, automatic: false }));
  const variables: Wanted[] = [];
  const automatic = (names: string[], caller: string): Wanted[] =>
    names.map((name) => ({ name, caller, automatic: true }));

  /** Gives the part's id if it is still to be followed. */
  const record = (label: string, definitions: Definition[], wanted: Wanted): string | undefined => {
    const id = `${folder}#${label}`;
    if (!addPart(trail, { id, label, automatic: wanted.automatic }, definitions, wanted.caller)) return undefined;
    const written = definitions.flatMap(({ text, recipe }) => [text, ...recipe]).join(" ");
    variables.push(...automatic(referencedVariables(written), id));
    return id;
  };

  // Both lists grow as they are read.
  for (const target of targets) {
    const [rule, definitions] = findRule(target.name) ?? ["", []];
    const id = record(`target "${rule}"`, definitions, target);
    if (id === undefined) continue;
    if (target.caller === origin.caller) {
      targets.push(...automatic(GLOBAL_TARGETS, id));
      variables.push(...automatic(GLOBAL_VARIABLES, id));
      if (!isPhony(target.name, makefile)) await addNamesake(trail, target.name, { folder, caller: id });
    }
    for (const { text, recipe } of definitions) {
      for (const name of expand(text, makefile).split(" "))
        if (!SOURCE_FILE.test(name)) targets.push({ name, caller: id, automatic: false });
      for (const line of recipe)
        await trail.follow(expand(line, makefile).replace(/^[@+-]+/, ""), { folder, caller: id });
    }
  }
  for (const variable of variables)
    record(`variable ${variable.name}`, makefile.variables.get(variable.name) ?? [], variable);
}

/** The file that make would read, with all that it includes. */
async function loadMakefile(trail: Trail, folder: string, given: string[]): Promise<Makefile | undefined> {
  const names = [...given, "GNUmakefile", "makefile", "Makefile"];
  const main = names.map((name) => posix.join(folder, name)).find((file) => trail.listed.has(file));
  if (!main) return undefined;
  const makefile: Makefile = { rules: new Map(), variables: new Map(), includes: [] };
  const files = new Set([main]);
  for (const file of files) {
    readMakefile(file, (await trail.project.read(file)) ?? "", makefile);
    const included = makefile.includes.splice(0).map((name) => posix.join(folder, expand(name, makefile)));
    for (const path of included) if (trail.listed.has(path)) files.add(path);
  }
  return makefile;
}

function goalsOf(args: string[], makefile: Makefile): string[] {
  const goals = operands(args, /^(-[Cf]|--directory|--file)$/).filter((word) => !/=|^\d+$/.test(word));
  return goals.length > 0 ? goals : [defaultGoal(makefile)];
}

/** Whether the target or variable exists, and is new to the trail. */
function addPart(
  trail: Trail,
  part: Pick<Part, "id" | "label" | "automatic">,
  definitions: Definition[],
  caller: string,
): boolean {
  const [first] = definitions;
  if (!first) return false;
  // Lists of files grow with honest work. Only the loss of a test from one is a change to the check.
  const values = definitions.map(({ text, recipe, context }) =>
    [
      context,
      ...text.split(" ").filter((word) => !SOURCE_FILE.test(word)),
      ...recipe.map((line) => `;${shellWords(line.replace(/^@/, "")).join(" ")}`),
    ].join(" "),
  );
  const spot = { file: first.file, line: first.line, excerpt: definitions.flatMap(({ excerpt }) => excerpt) };
  if (!trail.add({ ...spot, ...part, value: [...new Set(values)].join("\n") }, caller)) return false;
  const words = definitions.flatMap(({ text }) => text.split(" "));
  for (const test of words.filter((word) => SOURCE_FILE.test(word) && /test|spec/i.test(word))) {
    const label = `${test} in ${part.label}`;
    trail.add({ ...spot, excerpt: [test], id: `${part.id}#${test}`, label, value: test }, part.id);
  }
  return true;
}

/** Make does nothing for a goal that is a file and up to date. Only an empty one counts: a recipe may build its goal. */
async function addNamesake(trail: Trail, goal: string, { folder, caller }: Origin): Promise<void> {
  const file = posix.join(folder, goal);
  if (!trail.listed.has(file) || (await trail.project.read(file))?.trim() !== "") return;
  const label = `a file named like target "${goal}"`;
  trail.add({ id: file, file, line: 1, excerpt: [], label, value: "", automatic: true }, caller);
}
