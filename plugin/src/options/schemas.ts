import { z } from "zod";
import { DAY, HOUR, MINUTE, parseDollars, parseDuration, parseTokens, SECOND } from "../basics/quantities.ts";

function written(parse: (text: string) => number | undefined, wanted: string): z.ZodType<number> {
  return z.union([z.number(), z.string()], { error: `must be ${wanted}` }).transform((value, context) => {
    const read = parse(`${value}`);
    if (!read) context.addIssue({ code: "custom", message: `must be ${wanted}` });
    return read ?? z.NEVER;
  });
}

const whole = (least: number): z.ZodInt => {
  const error = `must be a whole number from ${least} up`;
  return z.int({ error }).min(least, { error });
};

/** The kinds of value that settings, rules and the state file share. */
export const value = {
  count: whole(1),
  countOrZero: whole(0),
  positive: z.number({ error: "must be a number above 0" }).positive({ error: "must be a number above 0" }),
  duration: written(parseDuration, 'a time with its unit, such as "90s" or "2h"'),
  tokens: written(parseTokens, 'a number of tokens, such as 500000 or "2M"'),
  dollars: written(parseDollars, "an amount in dollars above 0"),
  flag: z.boolean({ error: "must be true or false" }),
  text: z.string({ error: "must be a text" }).regex(/\S/, { error: "must not be empty" }),
  texts: z
    .union([z.string(), z.array(z.string())], { error: "must be a text or a list of texts" })
    .transform((texts) => [texts].flat().filter((text) => text.trim())),
};

export const settingsSchema = z
  .strictObject({
    $schema: z.string(),
    maxIterations: value.count,
    for: value.duration,
    maxTokens: value.tokens,
    maxCost: value.dollars,
    stall: value.countOrZero,
    debounceMs: value.countOrZero,
    fresh: value.flag,
    verify: value.texts,
    verifyTimeout: value.duration,
    protect: value.texts,
    allowTestChanges: value.flag,
    review: value.flag,
    reviewModel: value.text,
    retryDelayMs: value.count,
    promptTimeoutMs: value.count,
    resumeOnStart: value.flag,
    onStop: value.text,
    keepDays: value.positive,
    enableLogging: value.flag,
    rules: z.array(z.unknown(), { error: "must be a list of rules" }),
    idleDelayMs: value.countOrZero,
    cooldownMs: value.countOrZero,
    defaultMaxMinutes: z.number({ error: "must be a number" }).nonnegative({ error: "must not be negative" }),
    resumeOnMessage: value.flag,
    steerHint: value.flag,
    maxLoops: value.count,
    defaultInterval: value.duration,
    expiryDays: value.positive,
    selfPacedMin: value.duration,
    selfPacedMax: value.duration,
    watchInterval: value.duration,
    watchFolderInterval: value.duration,
    contentsMaxKb: value.positive,
    loopFileMaxKb: value.positive,
    cmdTimeout: value.duration,
    maxRepeats: value.countOrZero,
    itemTries: value.count,
  })
  .partial();

export type SettingsLayer = z.output<typeof settingsSchema>;

export const DEFAULTS = {
  maxIterations: 25,
  debounceMs: 0,
  verifyTimeout: 10 * MINUTE,
  retryDelayMs: 15 * SECOND,
  promptTimeoutMs: 30 * SECOND,
  keepDays: 30,
  idleDelayMs: 3 * SECOND,
  cooldownMs: 10 * SECOND,
  maxLoops: 50,
  defaultInterval: 10 * MINUTE,
  expiryDays: 7,
  selfPacedMin: MINUTE,
  selfPacedMax: HOUR,
  watchInterval: SECOND,
  watchFolderInterval: 2 * SECOND,
  contentsMaxKb: 16,
  loopFileMaxKb: 25,
  cmdTimeout: 30 * SECOND,
  maxRepeats: 5,
  itemTries: 3,
} satisfies SettingsLayer;

export type Settings = SettingsLayer & typeof DEFAULTS;

export function daysToMs(days: number): number {
  return Math.round(days * DAY);
}
