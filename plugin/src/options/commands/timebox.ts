import { DURATION_PATTERN, parseDuration } from "../../basics/quantities.ts";
import { Refusal, refuseOversized } from "../../basics/refusal.ts";
import { remarkOnStrayFlags, takeLeadingFlags, unquoted } from "../arguments.ts";
import { TIMEBOX_FLAGS } from "../flags.ts";
import type { Options } from "../table.ts";

type TimeboxCommand =
  | { type: "status" | "help" | "cancel" }
  | { type: "start"; durationMs: number; message: string; flags: Options; remarks: string[] };

const LENGTH = new RegExp(String.raw`^(?:(${DURATION_PATTERN})|(\d+(?:\.\d+)?))(?:\s+|$)`, "i");

/** Reads the arguments of `/chronoloop`. */
export function parseTimeboxCommand(args: string): TimeboxCommand {
  refuseOversized(args);
  const before = takeLeadingFlags(args, TIMEBOX_FLAGS);
  const word = before.rest.toLowerCase();
  if (before.flags.help || word === "help") return { type: "help" };
  if (word === "stop" || word === "cancel") return { type: "cancel" };
  if (args.trim() === "" || word === "status") return { type: "status" };
  const [length = "", withUnit, minutes] = before.rest.match(LENGTH) ?? [];
  const durationMs = parseDuration(withUnit ?? `${minutes}m`);
  if (!durationMs) throw new Refusal("/chronoloop needs a length first, such as 45 (minutes), 90s or 2h.");
  const { flags, rest } = takeLeadingFlags(before.rest.slice(length.length), TIMEBOX_FLAGS, before.flags);
  if (flags.help) return { type: "help" };
  const message = unquoted(rest);
  const remarks = remarkOnStrayFlags(message, TIMEBOX_FLAGS, "before the message");
  return { type: "start", durationMs, message, flags, remarks };
}

type MessagePart = { text: string } | { command: string };

/** Splits a message at its `` `commands` ``. A backtick with no partner is plain text. */
export function splitCommands(message: string): MessagePart[] {
  const parts: MessagePart[] = [];
  const plain = (text: string): string => text.replaceAll("\\`", "`");
  const pieces = message.split(/(?<!\\)`/);
  for (const [index, piece] of pieces.entries()) {
    if (index % 2 === 0) parts.push({ text: plain(piece) });
    else if (index === pieces.length - 1) parts.push({ text: `\`${plain(piece)}` });
    else if (piece.trim()) parts.push({ command: plain(piece).trim() });
  }
  return parts;
}
