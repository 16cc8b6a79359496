import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import type { DatedEntry } from "../engine/journal.ts";
import { type Layout, namesIn } from "../system/paths.ts";
import { type Record1, upgradeFormat1 } from "./formats/format-1.ts";
import { fromStored, type LoopRecord, type Record2 } from "./formats/format-2.ts";
import { readJournal } from "./journal.ts";
import { openPrivateFolder, RECORD_FILE } from "./private-folder.ts";

/** The private records of a project. */
export class Records {
  readonly root: string;
  readonly directory: string;
  readonly #cache = new Map<string, { stamp: string; record: LoopRecord }>();

  constructor(layout: Layout) {
    this.root = openPrivateFolder(layout);
    this.directory = layout.directory;
  }

  folderOf(id: string): string {
    return join(this.root, "loops", id);
  }

  /** Makes the folder of a new loop, and gives its id. */
  reserve(): string {
    // It starts with a letter, so that it is never taken for a number.
    const id = `${"abcdef"[Date.now() % 6]}${randomBytes(3).toString("hex").slice(1)}`;
    return mkdirSync(this.folderOf(id), { recursive: true, mode: 0o700 }) ? id : this.reserve();
  }

  /** Nothing for a record that is missing, damaged or from a later release; those are left as they are. */
  load(id: string): LoopRecord | undefined {
    const path = join(this.folderOf(id), RECORD_FILE);
    try {
      const { ino, mtimeMs, size } = statSync(path);
      const stamp = `${ino} ${mtimeMs} ${size}`;
      const cached = this.#cache.get(id);
      if (cached?.stamp === stamp) return cached.record;
      const stored: Record1 | Record2 = JSON.parse(readFileSync(path, "utf8"));
      if (stored.version !== 1 && stored.version !== 2) return undefined;
      const record = fromStored(stored.version === 1 ? upgradeFormat1(stored) : stored);
      if (record.loop.id !== id || !record.loop.phase.name) return undefined;
      this.#cache.set(id, { stamp, record });
      return record;
    } catch {
      return undefined;
    }
  }

  /** A sentence for each record that is there and can't be read. */
  damage(): string[] {
    return namesIn(join(this.root, "loops")).flatMap((id) => {
      const path = join(this.folderOf(id), RECORD_FILE);
      if (!existsSync(path) || this.load(id)) return [];
      return [`The record of loop ${id} is damaged, or from a later release, and is left as it is: ${path}`];
    });
  }

  journal(id: string): DatedEntry[] {
    return readJournal(this.folderOf(id));
  }

  /** Oldest first. */
  list(): LoopRecord[] {
    return namesIn(join(this.root, "loops"))
      .flatMap((id) => this.load(id) ?? [])
      .sort((one, other) => one.loop.startedAt - other.loop.startedAt);
  }

  remove(id: string): void {
    this.#cache.delete(id);
    rmSync(this.folderOf(id), { recursive: true, force: true });
  }
}
