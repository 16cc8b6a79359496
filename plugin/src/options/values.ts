import { MINUTE, parseCount, parseDecimal, parseDollars, parseDuration, parseTokens } from "../basics/quantities.ts";

/** A kind of value: how it is typed after a flag, and which schema reads it from a file. */
export interface Value<T> {
  schema: "count" | "countOrZero" | "positive" | "notNegative" | "duration" | "tokens" | "dollars" | "text" | "targets";
  /** Stands for the value in help. */
  placeholder: string;
  /** Completes "--flag needs …". */
  wanted: string;
  example: string;
  read(text: string): T | undefined;
}

function number(
  schema: Value<number>["schema"],
  parse: (text: string) => number | undefined,
  [placeholder, wanted, example]: [string, string, string],
): Value<number> {
  return { schema, placeholder, wanted, example, read: (typed) => parse(typed) || undefined };
}

function text(placeholder: string, wanted: string, example: string, shape = /\S/): Value<string> {
  return { schema: "text", placeholder, wanted, example, read: (typed) => (shape.test(typed) ? typed : undefined) };
}

const parseMinutes = (typed: string): number =>
  parseDuration(typed) ?? parseDuration(`${typed}m`) ?? (parseDecimal(typed) ?? 0) * MINUTE;

export const VALUES = {
  count: number("count", parseCount, ["n", "a whole number from 1 up", "10"]),
  countOrZero: { ...number("countOrZero", parseCount, ["n", "a whole number, or 0 for off", "3"]), read: parseCount },
  positive: number("positive", parseDecimal, ["n", "a number above 0", "7"]),
  notNegative: { ...number("notNegative", parseDecimal, ["n", "a number, or 0 for off", "7"]), read: parseDecimal },
  duration: number("duration", parseDuration, ["time", "a time with its unit", "90m"]),
  minutes: number("duration", parseMinutes, ["minutes", "a number of minutes", "30"]),
  tokens: number("tokens", parseTokens, ["n", "a number of tokens", "2M"]),
  dollars: number("dollars", parseDollars, ["dollars", "an amount in dollars", "5"]),
  number: {
    ...number("positive", parseDecimal, ["n", "a number, with no unit", "250"]),
    read: (typed: string) =>
      /^[-+]?(\d+|\d{1,3}(,\d{3})+)?\.?\d*(?<=\d)(e[-+]?\d+)?$/i.test(typed)
        ? Number(typed.replaceAll(",", ""))
        : undefined,
  },
  command: text("command", "a command, in quotes if it has spaces", '"npm test"'),
  promise: text("text", "a short text on one line", "PORTED", /^[^<>\n]{1,400}$/),
  target: { ...text("target", '"desktop" or a URL', "desktop"), schema: "targets" as const },
  path: text("path", "a path", "notes.md"),
  plan: text("file", "a path", "PLAN.md"),
  glob: text("glob", "a glob", '"tests/**"'),
  model: text("provider/model", "a provider and a model", "provider/model", /^[^/\s]+\/\S+$/),
  issue: text(
    "n|url",
    "an issue's number or URL",
    "123",
    /^(#?[1-9]\d{0,9}|https?:\/\/\S+\/issues\/[1-9]\d{0,9}([/?#]\S*)?)$/,
  ),
  otherModel: text(
    "model",
    "one model, host or host:model at a time",
    "claude:opus",
    /^(?:acp:.*|[^,]*[^,\s][^,]*)$/is,
  ),
  rule: text("name", "a rule's name", "review"),
  name: text("name", "a name", "check-deploy"),
  metric: text("name", "a metric's name, with no value", "time_ms", /^[^=\n]*[^=\s][^=\n]*$/),
  timeOfDay: text("time", "a time of day", "09:00"),
  cron: text("pattern", "a cron pattern in quotes", '"0 9 * * 1-5"'),
} satisfies Record<string, Value<string | number>>;
