import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { html } from "diff2html";
import { plainText } from "../../../system/terminal.ts";

export function drawDiff(diff: string): string {
  return html(plainText(diff), { drawFileList: false, matching: "none", colorScheme: "auto" as never });
}

export function diffStyle(): string {
  return readFileSync(createRequire(import.meta.url).resolve("diff2html/bundles/css/diff2html.min.css"), "utf8");
}
