import type { ScheduleDefinition } from "../definition.ts";
import type { Material, Prompt } from "../events.ts";
import type { Loop } from "../loop.ts";
import { pendingItems } from "../work/list.ts";

/** One pass, so that a placeholder inside a value stays text. */
function fill(text: string, values: Record<string, string>): string {
  return text.replace(/\{(\w+)\}/g, (placeholder, name) =>
    Object.hasOwn(values, name) ? `${values[name]}` : placeholder,
  );
}

function placeholders(
  { contents, worklist }: Material,
  { schedule }: Loop,
): { body?: string; values: Record<string, string> } {
  if (contents?.type === "file")
    return { body: "{contents}", values: { contents: contents.text, file: contents.name } };
  if (contents) return { body: "{output}", values: { output: contents.text, cmd: contents.name } };
  if (!worklist) return { values: {} };
  const indexes = pendingItems(worklist, schedule.worked)
    .slice(0, schedule.items.length)
    .map(({ index }) => index);
  return { body: "{item}", values: { item: schedule.items.join("\n"), index: indexes.join(", ") } };
}

export function schedulePrompt(loop: Loop<ScheduleDefinition>, material: Material): Prompt {
  const { steerHint, proof } = loop.definition;
  const text = material.text ?? loop.definition.text;
  const { body, values } = placeholders(material, loop);
  const appended = body !== undefined && !text.includes(body);
  return {
    template: "schedule",
    values: {
      text: fill(text, values),
      contents: appended && material.contents,
      items: appended ? loop.schedule.items : [],
      proof,
      feedback: loop.feedback,
      hint: steerHint && !/\b(?:LOOP|NEXT):/i.test(text),
    },
  };
}
