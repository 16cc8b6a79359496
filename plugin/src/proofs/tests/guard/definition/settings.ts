import { getNodeValue, type Node, parseTree } from "jsonc-parser";
import { Code, type Range } from "../code/code.ts";
import { LANGUAGES, languageOf } from "../languages.ts";
import { shellWords } from "./shell.ts";

/** One setting of a file. */
export interface Entry {
  key: string;
  value: string;
  line: number;
  excerpt: string[];
}

const IMPORT = /^(import\b|from [\w.]|from\.|(const|let|var)\b[^=]{1,200}=require\("[^"]*"\)$|"use strict"$)/;
const MAX_JSON_BRACKETS = 3000;

/** The settings of a file, in any of the usual formats; with `keys`, only the matching ones. */
export function readSettings(file: string, text: string, keys?: RegExp): Entry[] {
  return readAnyFormat(file, text, keys).filter(({ key }) => keys?.test(key) ?? true);
}

function readAnyFormat(file: string, text: string, keys: RegExp | undefined): Entry[] {
  if (/\.jsonc?$|rc$/.test(file) && /^\s*[{[/]/.test(text)) return readJson(text);
  if (/\.(xml|csproj|runsettings)$/.test(file)) return readXml(text);
  if (languageOf(file) || /\.gradle(\.kts)?$/.test(file)) return readCode(file, text, keys);
  return readSections(text);
}

/** Top-level members; those of `scripts` and `tasks` come one by one, as `scripts.test`. */
export function readJson(text: string): Entry[] {
  const lines = text.split("\n");
  // The parser recurses, so absurd nesting would overflow the stack.
  if (text.split(/[[{]/).length > MAX_JSON_BRACKETS) return [{ key: "", value: text, line: 1, excerpt: lines }];
  const lineAt = (offset: number): number => text.slice(0, offset).split("\n").length;
  const members = (node: Node | undefined, prefix: string): Entry[] =>
    (node?.children ?? []).flatMap((member) => {
      const [name, value] = member.type === "property" ? (member.children ?? []) : [undefined, member];
      const key = `${prefix}${name?.value ?? ""}`;
      if (!value) return [];
      if (key === "scripts" || key === "tasks") return members(value, `${key}.`);
      const line = lineAt(member.offset);
      const excerpt = text.slice(member.offset, member.offset + member.length).split("\n");
      return {
        key,
        line,
        excerpt,
        value: value.type === "string" ? value.value : JSON.stringify(getNodeValue(value), sortKeys),
      };
    });
  return members(parseTree(text, [], { allowTrailingComma: true }), "");
}

function sortKeys(_key: string, value: unknown): unknown {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** Top-level statements other than imports or, with `keys`, the matching properties and blocks at any depth. */
function readCode(file: string, text: string, keys: RegExp | undefined): Entry[] {
  const code = new Code(text, (languageOf(file) ?? LANGUAGES.javascript).syntax);
  const entry = (key: string, range: Range): Entry => ({
    key,
    value: code.text(range).replace(/^(module\.exports=|export default ?)/, ""),
    line: code.line(range[0]),
    excerpt: code.excerpt(range, 500),
  });
  const statements = code.statements().map((range) => entry("", range));
  if (!keys) return statements.filter(({ value }) => !IMPORT.test(value) && !/^"[^"]*"$/.test(value));
  if (file.includes(".gradle"))
    return statements.map((block) => ({ ...block, key: block.value.slice(0, 200).split("{")[0] ?? "" }));
  const shown = new Set<string | undefined>();
  let end = 0;
  return code.tokens.flatMap((token, index) => {
    const key = token.text.replaceAll('"', "");
    if (index < end || !keys.test(key) || !/^[{,]$/.test(code.at(index - 1))) return [];
    const siblings = code.inside(code.around(index)[0] ?? index);
    for (end = index; end < siblings[1] && code.at(end) !== ","; ) end = code.next(end);
    // A regular expression under `test:` is a bundler's rule. A name there stands for settings declared above.
    if (code.is(index + 2, "string")) return [];
    const name = end - index <= 3 ? `const ${code.at(end - 1)}` : undefined;
    const declared = statements.filter(({ value }) => name && value.startsWith(name) && !shown.has(name));
    shown.add(name);
    return [entry(key, [index, end]), ...declared.map((statement) => ({ ...statement, key }))];
  });
}

/** INI, TOML and flat YAML: `section.key`, with the lines that continue its value. */
function readSections(text: string): Entry[] {
  const entries: Entry[] = [];
  let section = "";
  let indent = Infinity;
  text.split("\n").forEach((line, index) => {
    const content = line.trim();
    if (/^([#;]|$)/.test(content)) return;
    const depth = line.length - line.trimStart().length;
    const header = depth > indent ? undefined : /^\[\[?([^[\]=,]{1,200})\]/.exec(content)?.[1];
    const name = /^["']?[\w$.-][\w"'.-]{0,200}/.exec(content)?.[0];
    const last = entries.at(-1);
    if (header !== undefined) {
      section = `${header.replace(/["'\s]/g, "")}.`;
      indent = Infinity;
    } else if (last && indent < Infinity && (depth > indent || !name || /^["'-]/.test(name))) last.excerpt.push(line);
    else {
      entries.push({ key: section + (name ?? "").replace(/["']/g, ""), value: "", line: index + 1, excerpt: [line] });
      indent = depth;
    }
  });
  for (const entry of entries) {
    const words = shellWords(entry.excerpt.join("\n")).filter((word) => word !== ";");
    entry.value = entry.key + words.join("").replace(/\s|,(?=[\]}])/g, "");
  }
  return entries.sort((a, b) => a.key.localeCompare(b.key));
}

/** The elements that hold text, and the files left out of a build. Maven plugins that run no tests are passed over. */
function readXml(text: string): Entry[] {
  const own = text.replace(/<plugin>[\s\S]*?(<\/plugin>|$)/g, (plugin) =>
    /surefire|failsafe|jacoco/.test(plugin) ? plugin : plugin.replace(/.+/g, ""),
  );
  return own.split("\n").flatMap((line, index) =>
    Array.from(
      line.matchAll(/<([\w.]{1,80}(?=>)|Compile Remove(?==)).([^<>]*)(?=[<>])/g),
      ([, key = "", value = ""]) => ({
        key,
        value: `${key}=${value.trim()}`,
        line: index + 1,
        excerpt: [line],
      }),
    ),
  );
}
