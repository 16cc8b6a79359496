import { KB } from "../basics/quantities.ts";
import type { AboutTests } from "./explanation.ts";
import type { Line } from "./lines.ts";
import { type Lists, readLists } from "./lists.ts";
import { readSignal, type Signal } from "./signals.ts";
import type { Steering } from "./steering.ts";

export const MAX_REPLY_BYTES = 256 * KB;
const LONGEST_NEED = 600;

/** Why a claim contradicts itself or is half made. */
export type WrittenObjection =
  | { type: "open-steps"; steps: string[] }
  | { type: "still-in-progress" }
  | { type: "no-status" }
  | { type: "no-tag" }
  | { type: "in-code-block" };

type Stance =
  /** The reply says nothing about where the work stands. */
  | { type: "silent" }
  | { type: "working" }
  | { type: "claim"; objections: WrittenObjection[] }
  | { type: "blocked"; need: string };

interface Reading extends Lists {
  stance: Stance;
  hasStatus: boolean;
}

/** What a turn's replies say. It is read before the engine steps, as Markdown can take long. */
export interface TurnReading extends AboutTests {
  /** One for each reply that was read. */
  readings: Reading[];
  /** The last reply was too long or too slow to read. */
  oversized?: boolean;
  explanations: string[];
  subject?: string;
  answer?: string;
  steering: Steering;
}

export const UNREAD: TurnReading = { readings: [], oversized: true, explanations: [], steering: {} };
export const SILENCE: TurnReading = { ...UNREAD, oversized: false };

/** The reading of a reply that says only that the agent is blocked. */
export function blockedOn(need: string): TurnReading {
  const stance = { type: "blocked", need: need.slice(0, LONGEST_NEED) } as const;
  return { ...SILENCE, readings: [{ ...readLists([]), stance, hasStatus: true }] };
}

/** Whether the reply ends in a code block that holds a completion signal. */
function endsInFencedSignal(lines: Line[]): boolean {
  const filled = lines.filter((line) => line.text.trim());
  const block = filled.slice(filled.findLastIndex((line) => line.place !== "code") + 1);
  return block.map((line) => readSignal(line.text)).some((signal) => signal?.tag || signal?.status === "complete");
}

function readStance(lines: Line[], signals: (Signal | undefined)[], lists: Lists): Stance {
  const statusAt = signals.findLastIndex((signal) => signal?.status);
  const { status, remark = "" } = signals[statusAt] ?? {};
  const tag = signals.some((signal) => signal?.tag);

  if (status === "blocked") {
    const after = readLists(lines.slice(statusAt + 1, statusAt + LONGEST_NEED)).prose;
    const need = `${remark}\n${after}`.trim() || lists.prose.split("\n\n").at(-1) || "";
    return { type: "blocked", need: need.slice(0, LONGEST_NEED) };
  }
  const fenced = status !== "in-progress" && !(tag && status) && endsInFencedSignal(lines);
  if (!tag && status !== "complete" && !fenced)
    return { type: status || lists.steps.open.length > 0 ? "working" : "silent" };

  const objections: WrittenObjection[] = [];
  const open = lists.steps.open.filter((step) => !lists.unboxed.includes(step));
  if (open.length > 0) objections.push({ type: "open-steps", steps: open });
  if (fenced) objections.push({ type: "in-code-block" });
  else if (status === "in-progress") objections.push({ type: "still-in-progress" });
  else if (!status) objections.push({ type: "no-status" });
  else if (!tag) objections.push({ type: "no-tag" });
  return { type: "claim", objections };
}

export function readReply(lines: Line[]): Reading {
  const lists = readLists(lines);
  const signals = lines.map((line) => (line.place === "text" ? readSignal(line.text) : undefined));
  const reading = {
    ...lists,
    stance: readStance(lines, signals, lists),
    hasStatus: signals.some((signal) => signal?.status),
  };
  const { steps, unboxed, advice } = lists;
  if (reading.stance.type !== "claim" || unboxed.length === 0) return reading;
  // Beside a claim, "Next Steps" with no boxes are the user's.
  const open = steps.open.filter((step) => !unboxed.includes(step));
  return {
    ...reading,
    steps: { ...steps, open },
    advice: [advice ?? [], unboxed.map((step) => `- ${step}`)].flat().join("\n"),
  };
}

/** A promise of the user's own wording needs no status beside it, as in the Ralph plugins. */
export function readWithPromise(lines: Line[], promise: string): Reading {
  const plain = (text: string): string => text.trim().replace(/\s+/g, " ").toLowerCase();
  const usual = (tag: string, text: string): string =>
    plain(text) === plain(promise) ? "<promise>DONE</promise>" : tag;
  const reading = readReply(
    lines.map((line) => ({ ...line, text: line.text.replace(/<promise>(.{1,500}?)<\/promise>/gi, usual) })),
  );
  const { stance } = reading;
  if (stance.type !== "claim" || !lines.some(({ text }) => text.toLowerCase().includes(plain(promise)))) return reading;
  return {
    ...reading,
    stance: { ...stance, objections: stance.objections.filter(({ type }) => type !== "no-status") },
  };
}

/** The last of a turn's replies that fit the parsing limit together. One is never cut: a cut can open a code block. */
export function parsable(replies: string[]): { replies: string[]; oversized: boolean } {
  const filled = replies.filter((reply) => reply.trim());
  let bytes = 0;
  const lastTooMany = filled.findLastIndex((reply) => {
    bytes += Buffer.byteLength(reply);
    return bytes > MAX_REPLY_BYTES;
  });
  return {
    replies: filled.slice(lastTooMany + 1),
    oversized: filled.length > 0 && lastTooMany === filled.length - 1,
  };
}
