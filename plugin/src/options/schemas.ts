import { z } from "zod";
import { parseDollars, parseDuration, parseTokens } from "../basics/quantities.ts";
import { keysIn, OPTIONS, type Option, type OptionKey, type Options } from "./table.ts";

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

const texts = z
  .union([z.string(), z.array(z.string())], { error: "must be a text or a list of texts" })
  .transform((all) => [all].flat().filter((text) => text.trim()));

const isTarget = (text: string): boolean => text === "desktop" || (/^https?:\/\//i.test(text) && URL.canParse(text));

/** The kinds of value, as settings, rules and the state file hold them. */
export const SCHEMAS = {
  count: whole(1),
  countOrZero: whole(0),
  positive: z.number({ error: "must be a number above 0" }).positive({ error: "must be a number above 0" }),
  notNegative: z.number({ error: "must be a number" }).nonnegative({ error: "must not be negative" }),
  duration: written(parseDuration, 'a time with its unit, such as "90s" or "2h"'),
  tokens: written(parseTokens, 'a number of tokens, such as 500000 or "2M"'),
  dollars: written(parseDollars, "an amount in dollars above 0"),
  flag: z.boolean({ error: "must be true or false" }),
  text: z.string({ error: "must be a text" }).regex(/\S/, { error: "must not be empty" }),
  texts,
  targets: texts.refine((all) => all.every(isTarget), {
    error: 'must be "desktop", a URL that starts with https://, or a list of those',
  }),
};

export function schemaOf({ value, repeats, help }: Option): z.ZodType {
  return SCHEMAS[repeats && value?.schema === "text" ? "texts" : (value?.schema ?? "flag")].describe(help);
}

type Shape = { [Key in OptionKey]-?: z.ZodOptional<z.ZodType<NonNullable<Options[Key]>>> };

/** The fields of an object that may hold these options. */
export function shapeOf(keys: OptionKey[], schemaFor = schemaOf): Shape {
  return Object.fromEntries(keys.map((key) => [key, schemaFor(OPTIONS[key]).optional()])) as Shape;
}

export const settingsSchema = z.strictObject({
  $schema: z.string().optional(),
  ...shapeOf(keysIn("settings")),
  rules: z.array(z.unknown(), { error: "must be a list of rules" }).optional(),
});

export type SettingsLayer = z.output<typeof settingsSchema>;
