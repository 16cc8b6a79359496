import type { Steps } from "../../protocol/steps.ts";
import type { Fetched } from "../events.ts";
import { pendingItems } from "../work/items.ts";
import type { Reader } from "./reader.ts";

/** One pass, so that a placeholder inside a value stays text. */
function fill(text: string, values: Record<string, string>): string {
  return text.replace(/\{(\w+)\}/g, (placeholder, name) =>
    Object.hasOwn(values, name) ? `${values[name]}` : placeholder,
  );
}

function placeholders({ contents, list }: Fetched, items: Steps): { body?: string; values: Record<string, string> } {
  if (contents?.type === "file")
    return { body: "{contents}", values: { contents: contents.text, file: contents.name } };
  if (contents) return { body: "{output}", values: { output: contents.text, cmd: contents.name } };
  if (!list) return { values: {} };
  const indexes = pendingItems(list, items)
    .slice(0, items.open.length)
    .map(({ index }) => index);
  return { body: "{item}", values: { item: items.open.join("\n"), index: indexes.join(", ") } };
}

/** `LOOP:` and `NEXT:` lines. */
export const loopLine: Reader<"loop-line"> = {
  prompt({ hint }, { definition, list: { items } }, _now, fetched) {
    const text = fetched.text ?? definition.text;
    const { body, values } = placeholders(fetched, items);
    const appended = body !== undefined && !text.includes(body);
    return {
      template: "schedule",
      values: {
        text: fill(text, values),
        contents: appended && fetched.contents,
        items: appended ? items.open : [],
        hint: hint && !/\b(?:LOOP|NEXT):/i.test(text),
      },
    };
  },

  read(_signal, _loop, { reading: { steering, readings } }) {
    const isDone = steering.order === "done" || steering.order === "stop";
    const stance = readings.findLast(({ hasStatus }) => hasStatus)?.stance;
    return {
      steering: { ...steering, need: stance?.type === "blocked" ? stance.need : undefined },
      claim: isDone ? { objections: [] } : undefined,
    };
  },
};
