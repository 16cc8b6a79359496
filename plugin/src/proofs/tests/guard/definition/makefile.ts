import { append } from "../lists.ts";

export interface Definition {
  file: string;
  line: number;
  excerpt: string[];
  /** A rule's prerequisites, or a variable's value. */
  text: string;
  recipe: string[];
  /** The `ifeq` lines around it, and a variable's operator. */
  context: string;
}

export interface Makefile {
  rules: Map<string, Definition[]>;
  variables: Map<string, Definition[]>;
  includes: string[];
}

const VARIABLE = /^(?:(?:export|override) +){0,2}([\w.-]+) ?([:?+!]{0,2}=)(.*)/;
const REFERENCE = /\$[({]([\w.-]+)(?=[)}:,])|\$\(call ([\w.-]+)/g;

/** Adds a file's rules, variables and includes to `makefile`. */
export function readMakefile(file: string, source: string, makefile: Makefile): void {
  const lines = source.split(/\r?\n/);
  const conditions: string[] = [];
  let open: Definition | undefined;
  let inDefine = false;
  for (let index = 0; index < lines.length; index++) {
    const line = index + 1;
    while (lines[index]?.endsWith("\\")) index++;
    const excerpt = lines.slice(line - 1, index + 1);
    const text = excerpt.join("\n").replaceAll("\\\n", " ").replace(/\s+/g, " ").trim();
    const content = text.split("#")[0]?.trim() ?? "";
    const define = (value: string, operator = ""): Definition => {
      return { file, line, excerpt, text: value.trim(), recipe: [], context: conditions.slice(-8).join() + operator };
    };
    const variable = VARIABLE.exec(content);
    if (inDefine && content === "endef") inDefine = false;
    else if (open && (inDefine || excerpt[0]?.startsWith("\t"))) {
      open.excerpt.push(...excerpt.slice(0, 20));
      if (content) open.recipe.push(conditions.slice(-8).join() ? `${text} ; ${conditions.slice(-8).join()}` : text);
    } else if (/^ifn?(eq|def)\b/.test(content)) conditions.push(content);
    else if (/^else\b/.test(content)) conditions.push(`${conditions.pop()?.slice(0, 200)} ${content}`);
    else if (content === "endif") conditions.pop();
    else if (/^[-s]?include /.test(content)) makefile.includes.push(...content.split(" ").slice(1, 50));
    else if (content.startsWith("define ")) {
      inDefine = true;
      open = define("");
      append(makefile.variables, content.split(" ")[1] as string, open);
    } else if (variable) {
      open = undefined;
      append(makefile.variables, variable[1] as string, define(variable[3] as string, variable[2]));
    } else if (content.includes(":")) {
      const colon = content.search(/:(?![^(]{0,80}\))|$/);
      const [prerequisites = "", ...recipe] = content
        .slice(colon + 1)
        .replace(/^:/, "")
        .split(";");
      open = { ...define(prerequisites), recipe: recipe.length > 0 ? [recipe.join(";").trim()] : [] };
      for (const target of content.slice(0, colon).trim().split(" ")) append(makefile.rules, target, open);
    }
  }
}

export function defaultGoal({ rules, variables }: Makefile): string {
  return variables.get(".DEFAULT_GOAL")?.at(-1)?.text ?? [...rules.keys()].find((name) => !/^\.|%/.test(name)) ?? "";
}

export function isPhony(target: string, { rules }: Makefile): boolean {
  return rules.get(".PHONY")?.some(({ text }) => text.split(" ").includes(target)) ?? false;
}

/** Gives a search for the rule that makes a target: the one with its name, or else a pattern that fits it. */
export function ruleFinder(makefile: Makefile): (target: string) => [name: string, Definition[]] | undefined {
  const rules = new Map<string, Definition[]>();
  for (const [names, definitions] of makefile.rules)
    for (const name of expand(names, makefile).split(" ")) rules.set(name, definitions);
  const patterns = [...rules].filter(([name]) => name.includes("%"));
  return (target) => {
    const own = rules.get(target);
    return own ? [target, own] : patterns.find(([pattern]) => fits(target, pattern));
  };
}

function fits(name: string, pattern: string): boolean {
  const [prefix = "", suffix = ""] = pattern.split("%");
  return name !== "" && name.startsWith(prefix) && name.endsWith(suffix);
}

export function referencedVariables(text: string): string[] {
  return Array.from(text.matchAll(REFERENCE), (match) => (match[1] ?? match[2]) as string);
}

/** Puts in the values of variables, a few levels deep and up to a bounded length. */
export function expand(text: string, makefile: Makefile): string {
  let result = text.replace(/\$[({]MAKE[)}]/g, "make");
  let budget = 20_000;
  for (let depth = 0; depth < 4; depth++) {
    result = result.replace(/\$[({]([\w.-]+)[)}]/g, (reference, name: string) => {
      const value = makefile.variables
        .get(name)
        ?.map((each) => each.text || each.recipe.join("\n"))
        .join(" ");
      if (value === undefined || value.length > budget) return reference;
      budget -= value.length;
      return value;
    });
  }
  return result;
}
