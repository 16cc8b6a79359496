// YAML is read into the tree that JSON has, so that one set of rules serves both.

import type { Node } from "jsonc-parser";
import { isAlias, isMap, isNode, isScalar, isSeq, parseDocument } from "yaml";
import { Refusal } from "../basics/refusal.ts";
import { type Dialect, outlineOf } from "./json.ts";
import type { Outline } from "./outline.ts";

/** A key, or an item of a list, and the rest of its line. */
const LINE = /^([ \t]*(?:- +)?[\w-]+: +|[ \t]*- +(?=[@`]))(.+)/gm;
/** What people write where YAML wants quotes: `Docs: link it`, `[WIP] Port it`, `@name` or a code span. */
const WANTS_QUOTES = /^(?:[@`]|[^"'[{|>&*!#].*:(?:\s|$)|(?:\[[^\]]*\]|"[^"\\]*") +[^\s#,\]}])/;
/** The punctuation of such values is moved into this private range of Unicode for parsing, which keeps all offsets. */
const PRIVATE = 0xe000;

const shifted =
  (by: number) =>
  (mark: string): string =>
    String.fromCharCode(mark.charCodeAt(0) + by);

function withPlainValues(text: string): string {
  return text.replace(LINE, (line, key: string, value: string) =>
    WANTS_QUOTES.test(value) ? key + value.replace(/^[@`["]|:(?=\s|$)/g, shifted(PRIVATE)) : line,
  );
}

function nodeOf(yaml: unknown): Node {
  const [offset = 0, end = 0] = (isNode(yaml) && yaml.range) || [];
  const place = { offset, length: end - offset };
  if (isSeq(yaml)) return { type: "array", ...place, children: yaml.items.map(nodeOf) };
  if (isMap(yaml)) {
    const properties = yaml.items.map(({ key, value }): Node => {
      const name = nodeOf(key);
      return { ...name, type: "property", children: [name, nodeOf(value)] };
    });
    return { type: "object", ...place, children: properties };
  }
  // The id 1.10 is not the number 1.1.
  const scalar = isScalar(yaml) && (typeof yaml.value === "number" ? yaml.source : yaml.value);
  const written = typeof scalar === "string" ? scalar.replace(/[\uE020-\uE060]/g, shifted(-PRIVATE)) : scalar;
  const value = isAlias(yaml) ? `*${yaml.source}` : isScalar(yaml) ? written : null;
  return { type: typeof value === "string" ? "string" : value === null ? "null" : "boolean", ...place, value };
}

/** What can be read of it, and the first thing that can't. */
export function treeOfYaml(text: string): { root: Node; problem?: string } {
  const strictly = parseDocument(text);
  const { contents, errors } = strictly.errors.length > 0 ? parseDocument(withPlainValues(text)) : strictly;
  return { root: nodeOf(contents), problem: errors[0]?.message.split("\n", 1)[0]?.replace(/:$/, "") };
}

/** A new key goes before the first, in the same column. */
export function yamlDialect(text: string, field: string, statuses: Dialect["statuses"]): Dialect {
  const addition = (offset: number): string => {
    const before = text.slice(text.lastIndexOf("\n", offset) + 1, offset);
    const lineEnd = text.includes("\r\n") ? "\r\n" : "\n";
    return before.includes("{") ? `${field}, ` : field + lineEnd + " ".repeat(before.length);
  };
  return { addition, statuses };
}

export function readYaml(text: string, name: string): Outline {
  const { root, problem } = treeOfYaml(text);
  if (problem) throw new Refusal(`${name}: ${problem}.`);
  return outlineOf(root, yamlDialect(text, "completed: true", { done: "done", open: "pending" }));
}
