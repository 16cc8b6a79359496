import { z } from "zod";
import { messageOf } from "../basics/refusal.ts";
import { value } from "./schemas.ts";

const marker = z.strictObject({
  type: z.literal("marker"),
  value: value.text,
  where: z
    .enum(["assistant-end", "assistant-any"], { error: 'must be "assistant-end" or "assistant-any"' })
    .default("assistant-end"),
});

const regex = z
  .strictObject({
    type: z.literal("regex"),
    pattern: value.text,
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
    $schema: z.string(),
    name: value.text.describe("Needed for a rule under `rules`. A rule file is named by its file name."),
    description: z.string({ error: "must be a text" }),
    objective: value.text.describe("What the nudges ask for."),
    doneWhen: z
      .array(z.discriminatedUnion("type", [marker, regex], { error: 'must be "marker" or "regex"' }), {
        error: "must be a list of conditions in [ ]",
      })
      .describe("Any one condition ends the loop. The default is the marker [GOAL_COMPLETE]; [] means budget only."),
    budget: z
      .strictObject(
        {
          maxTurns: value.count,
          maxMinutes: value.positive,
          maxCost: value.dollars,
          maxTokens: value.tokens,
        },
        { error: "must be an object in { }" },
      )
      .partial(),
    idleDelayMs: value.countOrZero.describe("The wait between the end of a turn and a nudge."),
    cooldownMs: value.countOrZero.describe("The least time between two nudges."),
    enabled: value.flag,
    resumeOnMessage: value.flag.describe("The user's next message revives the loop after a stop."),
    fresh: value.flag.describe("Each nudge goes to a new conversation."),
    verify: value.texts.describe("Commands that must pass before the loop completes."),
    protect: value.texts.describe("Globs of files that must stay byte-identical."),
    plan: value.text.describe("A file whose checkboxes must all be ticked."),
    review: value.flag.describe("A second agent must approve."),
  })
  .partial();

export type Rule = z.output<typeof ruleSchema>;
