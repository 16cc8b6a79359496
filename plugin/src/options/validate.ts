import { type ParseError, parse, printParseErrorCode } from "jsonc-parser";
import { z } from "zod";
import { clip } from "../basics/quantities.ts";
import { Refusal } from "../basics/refusal.ts";
import { didYouMean } from "../basics/spelling.ts";

const MOST_PROBLEMS = 5;

/** JSON as editors save it: comments and trailing commas are fine, and an empty file is an empty object. */
export function parseJson(text: string, origin: string): unknown {
  const errors: ParseError[] = [];
  const data: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [first] = errors;
  if (!first) return data ?? {};
  const line = text.slice(0, first.offset).split("\n").length;
  const found = text.slice(first.offset, first.offset + first.length);
  const code = printParseErrorCode(first.error).replace(/\B[A-Z]/g, " $&");
  const problem = `${code.toLowerCase()}${found && ` at ${clip(found, 30)}`}`;
  throw new Refusal(
    `${origin}, line ${line}: ${/^[“”]/.test(found) ? "curly quotes; JSON needs straight ones" : problem}.`,
  );
}

/** Every key that the schema knows, with the name of the field that holds it. */
function homesOf(schema: z.core.JSONSchema._JSONSchema | undefined, home = ""): [string, string][] {
  if (typeof schema !== "object") return [];
  const own = Object.entries(schema.properties ?? {});
  return [
    ...own.flatMap(([key, inner]): [string, string][] => [[key, home], ...homesOf(inner, key)]),
    ...[schema.items ?? [], schema.anyOf ?? []].flat().flatMap((inner) => homesOf(inner, home)),
  ];
}

function describeUnknown(schema: z.ZodType, key: string, field: string): string {
  const homes = new Map(homesOf(z.toJSONSchema(schema, { io: "input" })));
  const home = homes.get(key);
  const misplaced = home !== undefined && home !== field.replace(/\[.*/, "");
  const others = [...homes.keys()].filter((known) => known !== key);
  const hint = misplaced ? ` It belongs ${home ? `in ${home}` : "at the top level"}.` : didYouMean(key, others);
  return `unknown key "${key}"${field && ` in ${field}`}.${hint}`;
}

/** To whoever wrote it, "30" looks like the number that was asked for. */
function hasNeedlessQuotes(issue: z.core.$ZodIssue): boolean {
  if (issue.code !== "invalid_type" || typeof issue.input !== "string") return false;
  if (issue.expected === "boolean") return ["true", "false"].includes(issue.input);
  return issue.expected === "number" && /^\d+(\.\d+)?$/.test(issue.input);
}

/** Refuses with the origin, the field and the problem. */
export function validate<Schema extends z.ZodType>(schema: Schema, data: unknown, origin: string): z.output<Schema> {
  const result = schema.safeParse(data, { reportInput: true });
  if (result.success) return result.data;
  const problems = result.error.issues.slice(0, MOST_PROBLEMS).flatMap((issue) => {
    const field = z.core.toDotPath(issue.path);
    if (issue.code === "unrecognized_keys")
      return issue.keys.slice(0, MOST_PROBLEMS).map((key) => describeUnknown(schema, key, field));
    if (!field) return "it must be an object in { }.";
    return `${field} ${issue.message}${hasNeedlessQuotes(issue) ? ", without quotes" : ""}.`;
  });
  throw new Refusal(`${origin}: ${problems.join(" ")}`);
}
