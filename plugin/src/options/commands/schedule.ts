import { DURATION_PATTERN, parseDuration, SECOND } from "../../basics/quantities.ts";
import { Refusal } from "../../basics/refusal.ts";
import { remarkOnStrayFlags, takeLeadingFlags } from "../arguments.ts";
import { type Calendar, fromCron, fromTimeOfDay, takeCalendar } from "../calendar.ts";
import { SCHEDULE_FLAGS } from "../flags.ts";
import type { Options } from "../table.ts";

export interface ScheduleCommand {
  type: "schedule";
  prompt: string;
  intervalMs?: number;
  calendar?: Calendar;
  flags: Options;
  remarks: string[];
}

const EVERY = `every (?:(${DURATION_PATTERN})|(second|minute|hour|day))`;
const LEADING_INTERVAL = new RegExp(
  String.raw`^(?:(${DURATION_PATTERN})|${EVERY})(?:\s+|$)(?!at (?:\d|noon|midnight))`,
  "i",
);
const TRAILING_INTERVAL = new RegExp(String.raw`\s${EVERY}\.?$`, "i");
const SOURCES = ["watch", "file", "cmd", "each"] as const;

function takeInterval(text: string, pattern: RegExp): { intervalMs?: number; rest: string } {
  const match = text.match(pattern);
  if (!match) return { rest: text };
  const written = match.slice(1).find(Boolean) ?? "";
  const intervalMs = parseDuration(written) ?? parseDuration(`1 ${written}`) ?? 0;
  if (intervalMs < SECOND) throw new Refusal(`The interval ${written} is too short. The shortest is 1s.`);
  return { intervalMs, rest: text.replace(pattern, "").trim() };
}

/** Reads `/loop [interval] [flags] [prompt]`. */
export function parseSchedule(args: string): ScheduleCommand {
  const first = takeLeadingFlags(args, SCHEDULE_FLAGS);
  const leading = first.ended ? { rest: first.rest } : takeInterval(first.rest, LEADING_INTERVAL);
  const { flags, rest, ended } = first.ended ? first : takeLeadingFlags(leading.rest, SCHEDULE_FLAGS, first.flags);
  let { intervalMs } = leading;
  if ([intervalMs, flags.at, flags.cron].filter(Boolean).length > 1) {
    throw new Refusal("Give one schedule: an interval, --at or --cron.");
  }
  let calendar = flags.at ? fromTimeOfDay(flags.at) : flags.cron ? fromCron(flags.cron) : undefined;
  let prompt = rest;
  // With a schedule in front, or with a worklist, a closing "every hour" is part of the prompt.
  if (!intervalMs && !calendar && !ended && !flags.each) {
    const worded = takeCalendar(rest);
    calendar = worded?.calendar;
    ({ intervalMs, rest: prompt } = worded ? { intervalMs, rest: worded.rest } : takeInterval(rest, TRAILING_INTERVAL));
  }
  const remarks = remarkOnStrayFlags(prompt, SCHEDULE_FLAGS, "before the prompt");
  if (!intervalMs && !calendar && /^\d+(?:\s|$)/.test(prompt)) remarks.push("An interval needs its unit, as in 5m.");
  const command: ScheduleCommand = { type: "schedule", prompt, intervalMs, calendar, flags, remarks };
  refuseSenseless(command);
  return command;
}

function refuseSenseless({ prompt, intervalMs, calendar, flags }: ScheduleCommand): void {
  const sources = SOURCES.filter((source) => flags[source] !== undefined);
  const [source] = sources;
  if (sources.length > 1) throw new Refusal(`--${sources.join(" and --")} can't be combined. Start a loop for each.`);
  if ((source === "file" || source === "cmd") && !intervalMs && !calendar) {
    const other = source === "file" ? " To run when the file changes, use --watch." : "";
    throw new Refusal(`--${source} needs a schedule, as in /loop 5m --${source} … <prompt>.${other}`);
  }
  if (flags.onChange && source !== "file" && source !== "cmd")
    throw new Refusal("--on-change goes with --file or --cmd.");
  if (flags.batch && source !== "each") throw new Refusal("--batch goes with --each.");
  if (source && !prompt) throw new Refusal(`--${source} needs a prompt after it that says what to do.`);
  if (source === "each" && (flags.review || flags.reviewModel || flags.plan)) {
    throw new Refusal("--review and --plan judge a whole task. With --each, prove each item with --verify.");
  }
}
