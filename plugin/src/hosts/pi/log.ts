import { appendFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { keepOutOfGit } from "../../store/ignore.ts";
import type { Layout } from "../../system/paths.ts";
import { plainText } from "../../system/terminal.ts";

/** Adds an entry to `.pi/loop.log`. Never throws. */
export function appendLog(layout: Layout, text: string): void {
  const folder = join(layout.directory, layout.projectFolder);
  try {
    mkdirSync(folder, { recursive: true });
    keepOutOfGit(layout);
    const entry = `${new Date().toISOString()} ${plainText(text).replaceAll("\n", "\n  ")}\n`;
    appendFileSync(join(folder, "loop.log"), entry);
  } catch {
    // A read-only project is no reason to stop, and there is nowhere else to say so.
  }
}
