import type { Loop } from "../../../engine/loop.ts";
import { plainText } from "../../../system/terminal.ts";
import { templatesIn } from "../../templates.ts";
import type { Summary } from "../summary.ts";
import { pageOf } from "./page.ts";

const escapeHtml = (value: unknown): string =>
  plainText(`${value}`).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);

const liquid = templatesIn("report", { outputEscape: escapeHtml });

// Our own sentences put commands in backticks, which suits a terminal and not a page.
liquid.registerFilter("sentence", {
  raw: true,
  handler: (text: string) => escapeHtml(text).replace(/`([^`]+)`/g, "<code>$1</code>"),
});

export function renderPart(template: string, values: object): string {
  return liquid.renderFileSync(template, values);
}

/** One page that needs no other file, no network and no script. */
export function htmlReport(loop: Loop, summary: Summary, now: number): string {
  return renderPart("page", pageOf(loop, summary, now));
}
