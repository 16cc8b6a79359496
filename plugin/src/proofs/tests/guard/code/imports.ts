import type { Code } from "./code.ts";

/** A module, then the names that lead into it: `["shop", "cart", "total"]` or `['"./cart"', "total"]`. */
export type Path = string[];

// These read a statement's tokens with a space between each two.
const JAVASCRIPT = /^(?:import|const|let|var) ([^"]*) (?:from|= (?:await )?(?:require|import) \() ("[^"]*")/;
const PYTHON = /^(?:from ([\w. ]+) )?import ([^"]*)$/;

/** What each name that a JavaScript or Python file imports at its top level stands for. */
export function readImports(code: Code): Map<string, Path> {
  return new Map(
    code.statements().flatMap(([from, to]) => {
      if (!/^(import|from|const|let|var)$/.test(code.at(from))) return [];
      const statement = code.tokens
        .slice(from, to)
        .map(({ text }) => text)
        .join(" ");
      const [, clause = "", module] = JAVASCRIPT.exec(statement) ?? [];
      if (module) {
        const [whole = "", members = ""] = clause.split("{");
        return [...words(whole).map((name): [string, Path] => [name, [module]]), ...readList(members, [module])];
      }
      const [, parent = "", list = ""] = PYTHON.exec(statement) ?? [];
      return readList(list, words(parent));
    }),
  );
}

/** `a, b as c`, whose items lie under `parent`. Python's `import a.b` gives no new name. */
function readList(list: string, parent: Path): [string, Path][] {
  return list.split(",").flatMap((item): [string, Path][] => {
    const [original = "", alias = original] = item.split(/ as | : /);
    const [name, ...more] = words(alias);
    return name && more.length === 0 ? [[name, [...parent, ...words(original)]]] : [];
  });
}

function words(text: string): string[] {
  return text.match(/[\w$]+/g)?.filter((word) => word !== "as" && word !== "type") ?? [];
}
