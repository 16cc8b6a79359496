import { type ParseError, parse, printParseErrorCode } from "jsonc-parser";
import { z } from "zod";
import { Refusal } from "./refusal.ts";
import { didYouMean } from "./spelling.ts";

/** JSON as editors save it: comments and trailing commas are fine, and an empty file is an empty object. */
export function parseJson(text: string, origin: string): unknown {
  const errors: ParseError[] = [];
  const data: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [first] = errors;
  if (!first) return data ?? {};
  const line = text.slice(0, first.offset).split("\n").length;
  const curly = /[“”]/.test(text.slice(first.offset, first.offset + first.length));
  const problem = printParseErrorCode(first.error)
    .replace(/\B[A-Z]/g, " $&")
    .toLowerCase();
  throw new Refusal(`${origin}, line ${line}: ${curly ? "curly quotes; JSON needs straight ones" : problem}.`);
}

/** Every key that the schema knows, at any depth. */
function keysOf(schema: z.ZodType): string[] {
  const keys: string[] = [];
  JSON.stringify(z.toJSONSchema(schema, { io: "input" }), (key, value) => {
    if (key === "properties") keys.push(...Object.keys(value));
    return value;
  });
  return keys;
}

/** Refuses with the origin, the field and the problem. */
export function validate<Schema extends z.ZodType>(schema: Schema, data: unknown, origin: string): z.output<Schema> {
  const result = schema.safeParse(data);
  if (result.success) return result.data;
  const problems = result.error.issues.map((issue) => {
    const field = z.core.toDotPath(issue.path);
    if (issue.code !== "unrecognized_keys")
      return field ? `${field} ${issue.message}.` : "it must be an object in { }.";
    const others = (key: string): string[] => keysOf(schema).filter((known) => known !== key);
    const where = field ? ` in ${field}` : "";
    return issue.keys.map((key) => `unknown key "${key}"${where}.${didYouMean(key, others(key))}`).join(" ");
  });
  throw new Refusal(`${origin}: ${problems.join(" ")}`);
}
