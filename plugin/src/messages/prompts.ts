import { join } from "node:path";
import { Liquid } from "liquidjs";
import type { Prompt } from "../engine/events.ts";
import { PACKAGE_ROOT } from "../system/package.ts";

const liquid = new Liquid({
  root: join(PACKAGE_ROOT, "templates", "prompts"),
  extname: ".liquid",
  cache: true,
  strictVariables: true,
  strictFilters: true,
  lenientIf: true,
});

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
