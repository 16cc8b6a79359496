import { join } from "node:path";
import { messageOf } from "../basics/refusal.ts";
import type { Loop } from "../engine/loop.ts";
import { writeWhole } from "../system/atomic.ts";
import { digest } from "../system/text.ts";
import { type LoopRecord, toStored } from "./formats/format-2.ts";
import type { OwnersStore } from "./index.ts";
import { RECORD_FILE } from "./private-folder.ts";
import type { Records } from "./records.ts";
import { type FileReading, isForeign } from "./state-files.ts";
import { formatState } from "./state-format.ts";

export const NOT_SAVED = "its state could not be saved";

/** Not a method of `Records`, which every start of a host loads, and which therefore only reads. */
export function saveRecord(records: Records, record: LoopRecord): void {
  const text = JSON.stringify(toStored(record, records.directory));
  writeWhole(join(records.folderOf(record.loop.id), RECORD_FILE), text);
}

/** One loop on disk: its state file, which others edit too, and its private record. */
export class LoopFiles {
  readonly folder: string;
  record: LoopRecord;
  /** The state file holds text that the loop has not taken in, and must be left as it is. */
  fileOffLimits = false;
  readonly #store: OwnersStore;

  constructor(store: OwnersStore, record: LoopRecord) {
    this.#store = store;
    this.record = record;
    this.folder = store.records.folderOf(record.loop.id);
  }

  readFile(): FileReading {
    const { file, loop } = this.record;
    if (!file?.digest) return { type: "unchanged" };
    const { files } = this.#store;
    const reading = files.read(file);
    if (reading.type !== "changed" || !isForeign(reading.file, loop)) return reading;
    return { type: "unreadable", problem: `${files.label(file.name)} does not have this conversation's sessionId` };
  }

  /** Settles what the next save does with the state file. The agent's version is put aside and written over. */
  accept(reading: FileReading, byAgent: boolean): void {
    const { file } = this.record;
    this.fileOffLimits = !byAgent && (reading.type === "deleted" || reading.type === "unreadable");
    if (!file || reading.type === "unchanged") return;
    if (byAgent) {
      this.record = { ...this.record, file: { name: file.name } };
      if (reading.type !== "deleted") this.#store.files.keepCopy(file.name, this.folder);
    } else if (reading.type === "changed") {
      this.record = { ...this.record, file: { ...file, digest: reading.digest }, extra: reading.file.extra };
    }
  }

  /** Changes what the record holds beside the loop. */
  note(changes: Partial<Omit<LoopRecord, "loop">>): void {
    this.record = { ...this.record, ...changes };
    saveRecord(this.#store.records, this.record);
  }

  /** Gives why it failed, if it did. The state file comes first, so that after a crash it reads as a harmless edit. */
  save(loop: Loop, withFile: boolean): string | undefined {
    const errors: unknown[] = [];
    this.record = { ...this.record, loop };
    for (const write of [() => withFile && this.#writeFile(), () => this.note({})]) {
      try {
        write();
      } catch (error) {
        errors.push(error);
      }
    }
    return errors.length > 0 ? `${NOT_SAVED} (${messageOf(errors[0])})` : undefined;
  }

  #writeFile(): void {
    const { loop, file, extra } = this.record;
    if (!file || this.fileOffLimits) return;
    const text = formatState(loop, extra);
    const written = digest(text);
    if (written === file.digest) return;
    this.#store.files.write(file.name, text);
    this.record = { ...this.record, file: { ...file, digest: written } };
  }
}
