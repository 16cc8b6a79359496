import matter from "gray-matter";
import { isMap, isScalar, LineCounter, parseDocument, stringify, visit } from "yaml";
import { z } from "zod";
import { pick } from "../basics/collections.ts";
import { HOUR, KB, MINUTE, parseCount, SECOND } from "../basics/quantities.ts";
import { MAX_TEXT_BYTES, Refusal } from "../basics/refusal.ts";
import { nearMiss } from "../basics/spelling.ts";
import { editableOf } from "../engine/edits.ts";
import type { Editable } from "../engine/events.ts";
import { gradeOf, type Loop } from "../engine/loop.ts";
import { MOST_TOLD_BYTES } from "../engine/told.ts";
import { SCHEMAS, schemaOf, shapeOf } from "../options/schemas.ts";
import { keysIn, keysWhere, type Option } from "../options/table.ts";
import { formatBody, parseBody } from "./state-body.ts";

export interface StateFile extends Editable {
  sessionId?: string;
  extra: Record<string, unknown>;
  /** Its turn limit is 0, which other plugins take for none. */
  hasZeroLimit?: boolean;
}

// gray-matter takes quadratic time over blank lines, and yaml over keys.
const FRONT_MATTER_LIMIT = { characters: 64 * KB, lines: 1000 };

const flag = z.union([z.boolean(), z.stringbool()], { error: "must be true or false" });
const number = <T>(kind: z.ZodType<T>): z.ZodType<T> =>
  z.preprocess((written) => (typeof written === "string" ? (parseCount(written.trim()) ?? written) : written), kind);

/** YAML is typed by hand, so `yes` and `"10"` will do. */
function lenientSchemaOf(option: Option): z.ZodType {
  if (!option.value) return flag;
  return option.value.schema.startsWith("count") ? number(schemaOf(option)) : schemaOf(option);
}

const frontMatter = z
  .object({
    active: flag,
    iteration: number(SCHEMAS.countOrZero),
    sessionId: z.coerce.string(),
    ...shapeOf(keysIn("state"), lenientSchemaOf),
    maxIterations: number(z.union([z.literal(0), SCHEMAS.count], { error: "must be a whole number from 1 up" })),
    // Written for the reader. Nothing in them can be wrong.
    status: z.unknown(),
    grade: z.unknown(),
    reason: z.unknown(),
    tokens: z.unknown(),
    cost: z.unknown(),
    stepsRevision: z.unknown(),
  })
  .partial()
  .required({ active: true });

const KEYS = Object.keys(frontMatter.shape);
/** Keys whose typos are refused, as one would lift a limit or a check. Short keys are near too many other words. */
const LIMIT_KEYS = keysWhere(({ vital, limit, proof }) => vital && (limit || proof)).filter((key) => key.length > 3);

/** Exact, unlike the rounded durations of notices, so that reading it back changes nothing. */
function exactDuration(ms: number): string {
  const [unit, size] = Object.entries({ h: HOUR, m: MINUTE, s: SECOND }).find(([, size]) => ms % size === 0) ?? [
    "ms",
    1,
  ];
  return `${ms / size}${unit}`;
}

export function formatState(loop: Loop, extra: Record<string, unknown> = {}): string {
  const { status, reason, sessionId, budget } = loop;
  const { active, iteration, stepsRevision, options, ...body } = editableOf(loop);
  const { tokens, cost } = budget.usage;
  const duration = options.for && exactDuration(options.for);
  const inUse = { reason, ...options, for: duration, tokens, cost: Number(cost.toFixed(4)), stepsRevision };
  const data = {
    ...{ active, status, grade: gradeOf(loop), iteration, maxIterations: options.maxIterations, sessionId },
    ...Object.fromEntries(Object.entries(inUse).filter(([, written]) => written)),
    ...extra,
  };
  return `---\n${stringify(data, { lineWidth: 0 })}---\n${formatBody(body)}`;
}

type Fail = (line: number, problem: string) => never;

/** The known keys, however they are capitalised, apart from the unknown ones. */
function readFrontMatter(
  source: string,
  fail: Fail,
): { known: z.output<typeof frontMatter>; extra: Record<string, unknown> } {
  const lineCounter = new LineCounter();
  const document = parseDocument(source, { lineCounter, prettyErrors: false, logLevel: "error" });
  const lineAt = (offset = 0): number => lineCounter.linePos(offset).line;
  const [error] = document.errors;
  if (error)
    fail(
      lineAt(error.pos[0]),
      error.message.replace(/^./, (letter) => letter.toLowerCase()),
    );
  if (!isMap(document.contents)) fail(2, "the front matter must be lines of key: value");
  visit(document, {
    Alias: (_, { source, range }) => fail(lineAt(range?.[0]), `a value that starts with * needs quotes: "*${source}"`),
  });

  const lines = new Map(
    document.contents.items.map(({ key }) => (isScalar(key) ? [`${key.value}`, lineAt(key.range?.[0])] : ["", 1])),
  );
  const known: Record<string, unknown> = {};
  const extra: [string, unknown][] = [];
  for (const [written, data] of Object.entries(document.toJS())) {
    const key = KEYS.find((name) => name.toLowerCase() === written.replace(/[\s_-]/g, "").toLowerCase());
    const line = lines.get(written) ?? 1;
    const meant = key ? undefined : nearMiss(written, LIMIT_KEYS);
    if (meant && !lines.has(meant)) fail(line, `unknown key "${written}". Did you mean ${meant}?`);
    if (key && key in known) fail(line, `${key} is given twice`);
    if (key) lines.set(key, line);
    if (key && data !== null) known[key] = data;
    else if (!key) extra.push([written, data]);
  }
  const result = frontMatter.safeParse(known);
  if (result.success) return { known: result.data, extra: Object.fromEntries(extra) };
  const key = String(result.error.issues[0]?.path[0]);
  return fail(lines.get(key) ?? 1, key in known ? `${key} ${result.error.issues[0]?.message}` : `${key} is missing`);
}

/** Refuses with the line and the problem. */
export function parseState(saved: string, name: string): StateFile {
  // A task may hold carriage returns of its own, so they go only where an editor has put them on every line.
  const text = (/^[^\n]*\r/.test(saved) ? saved.replace(/\r\n?/g, "\n") : saved).replace(/^\s+/, "");
  const skipped = saved.slice(0, saved.length - saved.trimStart().length).split("\n").length - 1;
  const fail: Fail = (line, problem) => {
    throw new Refusal(`${name}, line ${line + skipped}: ${problem}`);
  };
  // gray-matter runs `---js` front matter, so nothing may follow the dashes. Ours is the only engine that it gets to use.
  if (!/^---[^\S\n]*(?:ya?ml)?[^\S\n]*\n/.test(text)) fail(1, "the file must start with a line of ---, then YAML");
  const closing = text.search(/\n---[^\S\n]*(?:\n|$)/);
  if (closing < 0) fail(1, "the front matter has no closing ---");
  if (closing > FRONT_MATTER_LIMIT.characters || text.slice(0, closing).split("\n").length > FRONT_MATTER_LIMIT.lines)
    fail(1, "the front matter is over the limit of 64 KB or 1,000 lines");
  const keepAsText = (source: string): object => ({ source });
  const { data, content } = matter(text, { engines: { yaml: keepAsText, yml: keepAsText } });
  const { known, extra } = readFrontMatter(`${data.source ?? ""}\n`, fail);

  const body = parseBody(content);
  const firstBodyLine = text.slice(0, text.length - content.length).split("\n").length;
  if (!body.task) fail(firstBodyLine, "the task is missing");
  if (Buffer.byteLength(body.task) > MAX_TEXT_BYTES) fail(firstBodyLine, "the task is over the limit of 256 KB");
  if (Buffer.byteLength(body.told?.join("") ?? "") > MOST_TOLD_BYTES)
    fail(firstBodyLine, `"From you" is over the limit of ${MOST_TOLD_BYTES / KB} KB`);

  return {
    ...body,
    active: known.active,
    iteration: known.iteration ?? 0,
    stepsRevision: Number(known.stepsRevision) || 0,
    sessionId: known.sessionId,
    options: pick({ ...known, maxIterations: known.maxIterations || undefined }, keysIn("state")),
    hasZeroLimit: known.maxIterations === 0 || undefined,
    extra,
  };
}
