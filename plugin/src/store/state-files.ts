import { copyFileSync, existsSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { MB } from "../basics/quantities.ts";
import { messageOf } from "../basics/refusal.ts";
import { belongsTo, type Loop } from "../engine/loop.ts";
import { writeWhole } from "../system/atomic.ts";
import type { Layout } from "../system/paths.ts";
import { plainText } from "../system/terminal.ts";
import { digest, readText } from "../system/text.ts";
import type { HeldFile } from "./formats/format-2.ts";
import { keepOutOfGit } from "./ignore.ts";
import { parseState, type StateFile } from "./state-format.ts";

export const MAIN_STATE_FILE = "auto-loop.local.md";
const MAX_BYTES = 4 * MB;

export type FileReading =
  | { type: "unchanged" }
  | { type: "deleted" }
  | { type: "changed"; file: StateFile; digest: string }
  | { type: "unreadable"; problem: string };

/** Whether a file came from elsewhere, as by a `git checkout`, so that its commands are not the user's. */
export function isForeign({ sessionId, options }: StateFile, loop: Loop): boolean {
  if (sessionId !== undefined) return !belongsTo(loop, sessionId);
  return (options.verify ?? []).some((command) => !loop.definition.options.verify?.includes(command));
}

/** The state files in a project. */
export class StateFiles {
  readonly #layout: Layout;
  #ignored = false;

  constructor(layout: Layout) {
    this.#layout = layout;
  }

  #path(name: string): string {
    return join(this.#layout.directory, this.#layout.projectFolder, name);
  }

  /** As the user knows it. */
  label(name: string): string {
    return `${this.#layout.projectFolder}/${name}`;
  }

  exists(name: string): boolean {
    return existsSync(this.#path(name));
  }

  /** Never throws. */
  read(held: HeldFile): FileReading {
    try {
      const text = readText(this.#path(held.name), MAX_BYTES, this.label(held.name));
      if (text === undefined) return { type: "deleted" };
      const current = digest(text);
      if (current === held.digest) return { type: "unchanged" };
      return { type: "changed", file: parseState(text, this.label(held.name)), digest: current };
    } catch (error) {
      return { type: "unreadable", problem: messageOf(error) };
    }
  }

  /** All or nothing: after a failure the old file is whole. */
  write(name: string, text: string): void {
    mkdirSync(this.#path(""), { recursive: true });
    if (!this.#ignored) keepOutOfGit(this.#layout);
    this.#ignored = true;
    writeWhole(this.#path(name), text);
  }

  /** Saves a check's log under an ignored name in the project, as a host asks before the agent reads elsewhere. */
  leaveLog(loopId: string, text: string | undefined): string {
    const name = `auto-loop-check.${loopId}.local.md.log`;
    if (text === undefined) rmSync(this.#path(name), { force: true });
    else this.write(name, plainText(text));
    return this.label(name);
  }

  /** Copies the file as it stands into `folder`, and gives the copy's path. */
  keepCopy(name: string, folder: string): string {
    const copy = join(folder, `state-${new Date().toISOString().replace(/\D/g, "")}.md`);
    mkdirSync(folder, { recursive: true });
    copyFileSync(this.#path(name), copy);
    return copy;
  }

  archive(name: string, folder: string): string {
    const copy = this.keepCopy(name, folder);
    rmSync(this.#path(name));
    return copy;
  }
}
