import type { Prompt } from "../engine/events.ts";
import { templatesIn } from "./templates.ts";

const liquid = templatesIn("prompts");

// Data may hold anything but the end of the block that wraps it.
liquid.registerFilter("inside", (text: string, tag: string) =>
  text.replace(new RegExp(`<(?=\\s*/\\s*${tag})`, "gi"), "&lt;"),
);
liquid.registerFilter("attribute", (text: string) =>
  text.replaceAll('"', "&quot;").replaceAll("<", "&lt;").replaceAll("\n", "&#10;"),
);

export function render({ template, values }: Prompt): string {
  return liquid.renderFileSync(template, values);
}
