import { MINUTE, parseCount, parseDecimal, parseDollars, parseDuration, parseTokens } from "../basics/quantities.ts";

/** Every flag of every command, as read. The names are those of the settings where one exists. */
export interface Flags {
  maxIterations?: number;
  for?: number;
  maxTokens?: number;
  maxCost?: number;
  stall?: number;
  verify?: string[];
  verifyTimeout?: number;
  protect?: string[];
  plan?: string;
  allowTestChanges?: boolean;
  review?: boolean;
  reviewModel?: string;
  forceLoop?: boolean;
  fresh?: boolean;
  debounceMs?: number;
  rule?: string;
  resume?: boolean;
  help?: boolean;
  at?: string;
  cron?: string;
  watch?: string;
  file?: string;
  cmd?: string;
  each?: string;
  batch?: number;
  onChange?: boolean;
  name?: string;
  replace?: boolean;
}

export interface ValueKind {
  /** Completes "--flag needs …". */
  wanted: string;
  example: string;
  read(text: string): string | number | undefined;
}

export interface FlagSpec {
  key: keyof Flags;
  /** Absent for a switch. */
  value?: ValueKind;
  repeats?: boolean;
  /** Losing it would lift a limit or a check, so a near miss is refused even after the task. */
  vital?: boolean;
}

export type FlagTable = Record<string, FlagSpec>;

const positive = (parse: (text: string) => number | undefined) => (text: string) => parse(text) || undefined;
const text = (wanted: string, example: string): ValueKind => ({
  wanted,
  example,
  read: (value) => (value.trim() ? value : undefined),
});

const count: ValueKind = { wanted: "a whole number from 1 up", example: "10", read: positive(parseCount) };
const duration: ValueKind = { wanted: "a time with its unit", example: "90m", read: positive(parseDuration) };
const minutes: ValueKind = {
  wanted: "a number of minutes",
  example: "30",
  read: positive((value) => parseDuration(value) ?? parseDuration(`${value}m`) ?? (parseDecimal(value) ?? 0) * MINUTE),
};
const command = text("a command, in quotes if it has spaces", '"npm test"');
const path = text("a path", "notes.md");
const model: ValueKind = {
  wanted: "a provider and a model",
  example: "provider/model",
  read: (value) => (/^[^/\s]+\/\S+$/.test(value) ? value : undefined),
};

const ITERATIONS: FlagSpec = { key: "maxIterations", value: count, vital: true };
const MINUTES: FlagSpec = { key: "for", value: minutes, vital: true };
const RULE: FlagSpec = { key: "rule", value: text("a rule's name", "review") };

const SPENDING: FlagTable = {
  "max-tokens": {
    key: "maxTokens",
    value: { wanted: "a number of tokens", example: "2M", read: positive(parseTokens) },
    vital: true,
  },
  "max-cost": {
    key: "maxCost",
    value: { wanted: "an amount in dollars", example: "5", read: positive(parseDollars) },
    vital: true,
  },
  help: { key: "help" },
};

const LIMITS_AND_PROOF: FlagTable = {
  ...SPENDING,
  for: { key: "for", value: duration, vital: true },
  verify: { key: "verify", value: command, repeats: true, vital: true },
  "verify-timeout": { key: "verifyTimeout", value: duration },
  protect: { key: "protect", value: text("a glob", '"tests/**"'), repeats: true },
  plan: { key: "plan", value: text("a path", "PLAN.md") },
  "allow-test-changes": { key: "allowTestChanges" },
  review: { key: "review" },
  "review-model": { key: "reviewModel", value: model },
};

export const GOAL_FLAGS: FlagTable = {
  max: ITERATIONS,
  "max-iterations": ITERATIONS,
  ...LIMITS_AND_PROOF,
  stall: { key: "stall", value: { wanted: "a whole number, or 0 for off", example: "3", read: parseCount } },
  ralph: { key: "forceLoop", vital: true },
  fresh: { key: "fresh" },
  rule: RULE,
  resume: { key: "resume" },
};

export const TIMEBOX_FLAGS: FlagTable = { ...SPENDING, fresh: { key: "fresh" } };

export const RULE_FLAGS: FlagTable = {
  rule: RULE,
  turns: ITERATIONS,
  mins: MINUTES,
  minutes: MINUTES,
  ...LIMITS_AND_PROOF,
  fresh: { key: "fresh" },
};

export const SCHEDULE_FLAGS: FlagTable = {
  times: ITERATIONS,
  max: ITERATIONS,
  at: { key: "at", value: text("a time of day", "09:00") },
  cron: { key: "cron", value: text("a cron pattern in quotes", '"0 9 * * 1-5"') },
  watch: { key: "watch", value: path },
  file: { key: "file", value: path },
  cmd: { key: "cmd", value: command },
  each: { key: "each", value: path },
  batch: { key: "batch", value: count },
  "on-change": { key: "onChange" },
  name: { key: "name", value: text("a name", "check-deploy") },
  replace: { key: "replace" },
  ...LIMITS_AND_PROOF,
};
