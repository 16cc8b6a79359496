import { z } from "zod";
import { messageOf } from "../basics/refusal.ts";
import { SCHEMAS, shapeOf } from "./schemas.ts";
import { keysIn } from "./table.ts";

const marker = z.strictObject({
  type: z.literal("marker"),
  value: SCHEMAS.text,
  where: z
    .enum(["assistant-end", "assistant-any"], { error: 'must be "assistant-end" or "assistant-any"' })
    .default("assistant-end"),
});

const regex = z
  .strictObject({
    type: z.literal("regex"),
    pattern: SCHEMAS.text,
    flags: z.string({ error: "must be a text" }).default(""),
  })
  .superRefine(({ pattern, flags }, context) => {
    try {
      new RegExp(pattern, flags);
    } catch (error) {
      context.addIssue({ code: "custom", path: ["pattern"], message: `is not a pattern (${messageOf(error)})` });
    }
  });

export const ruleSchema = z
  .strictObject({
    ...shapeOf(keysIn("rule")),
    $schema: z.string(),
    name: SCHEMAS.text.describe("Needed for a rule under `rules`. A rule file is named by its file name."),
    description: z.string({ error: "must be a text" }),
    objective: SCHEMAS.text.describe("What the nudges ask for."),
    doneWhen: z
      .array(z.discriminatedUnion("type", [marker, regex], { error: 'must be "marker" or "regex"' }), {
        error: "must be a list of conditions in [ ]",
      })
      .describe("Any one condition ends the loop. The default is the marker [GOAL_COMPLETE]; [] means budget only."),
    budget: z
      .strictObject(
        {
          maxTurns: SCHEMAS.count,
          maxMinutes: SCHEMAS.positive,
          maxCost: SCHEMAS.dollars,
          maxTokens: SCHEMAS.tokens,
        },
        { error: "must be an object in { }" },
      )
      .partial(),
    enabled: SCHEMAS.flag,
  })
  .partial();

export type Rule = z.output<typeof ruleSchema>;
