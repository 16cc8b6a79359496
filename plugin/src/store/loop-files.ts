import { messageOf } from "../basics/refusal.ts";
import type { JournalEntry } from "../engine/journal.ts";
import { isKind, type Loop } from "../engine/loop.ts";
import type { Tasks } from "../runtime/tasks.ts";
import { digest } from "../system/text.ts";
import type { Store } from "./index.ts";
import { appendJournal } from "./journal.ts";
import type { LoopRecord } from "./records.ts";
import { saveRecord } from "./save-record.ts";
import { isForeign, type Reading } from "./state-files.ts";
import { formatState } from "./state-format.ts";

export const NOT_SAVED = "its state could not be saved";

/** Keeps one loop on disk: in its state file, which others edit too, its private record and its journal. */
export class Keeper {
  readonly folder: string;
  record: LoopRecord;
  /** The state file holds text that the loop has not taken in, and must be left as it is. */
  fileOffLimits = false;
  readonly #store: Store;
  readonly #tasks: Tasks;
  #behind = { record: false, file: false };
  /** The journal must never tell of something that the record has yet to hear of. */
  readonly #heldEntries: JournalEntry[] = [];

  constructor(store: Store, tasks: Tasks, record: LoopRecord) {
    this.#store = store;
    this.#tasks = tasks;
    this.record = record;
    this.folder = store.records.folderOf(record.loop.id);
  }

  get isBehind(): boolean {
    return this.#behind.record;
  }

  readFile(): Reading {
    const { file, loop } = this.record;
    if (!file?.digest) return { type: "unchanged" };
    const { files } = this.#store;
    const reading = files.read(file);
    if (reading.type !== "changed" || !isForeign(reading.file, loop)) return reading;
    return { type: "unreadable", problem: `${files.label(file.name)} does not have this conversation's sessionId` };
  }

  /** Settles what the next save does with the state file. The agent's version is put aside and written over. */
  accept(reading: Reading, byAgent: boolean): void {
    const { file } = this.record;
    this.fileOffLimits = !byAgent && (reading.type === "deleted" || reading.type === "unreadable");
    if (!file || reading.type === "unchanged") return;
    if (byAgent) {
      if (reading.type !== "deleted") this.#tasks.attempt(() => this.#store.files.keepCopy(file.name, this.folder));
      this.record = { ...this.record, file: { name: file.name } };
    } else if (reading.type === "changed") {
      this.record = { ...this.record, file: { ...file, digest: reading.digest }, extra: reading.file.extra };
    }
  }

  /** Holds the loop until the next save, which rewrites the state file only if some update has asked for that. */
  update(loop: Loop, withFile: boolean): void {
    this.record = { ...this.record, loop };
    this.#behind = { record: true, file: this.#behind.file || withFile };
  }

  /** Changes what the record holds beside the loop, at once. */
  note(changes: Partial<Omit<LoopRecord, "loop">>): void {
    this.record = { ...this.record, ...changes };
    saveRecord(this.#store.records, this.record);
  }

  journal(entry: JournalEntry): void {
    if (this.isBehind) this.#heldEntries.push(entry);
    else this.#tasks.attempt(() => appendJournal(this.folder, entry));
  }

  /** Gives the problem, if there was one. The file comes first, so that after a crash it reads as a harmless edit. */
  save(): string | undefined {
    const problems: unknown[] = [];
    for (const write of [() => this.#writeFile(), () => saveRecord(this.#store.records, this.record)]) {
      try {
        write();
      } catch (error) {
        problems.push(error);
      }
    }
    this.#behind = { record: false, file: false };
    for (const entry of this.#heldEntries.splice(0)) this.journal(entry);
    return problems.length > 0 ? `${NOT_SAVED} (${messageOf(problems[0])})` : undefined;
  }

  #writeFile(): void {
    const { loop, file, extra } = this.record;
    if (!file || !this.#behind.file || this.fileOffLimits || !isKind(loop, "goal")) return;
    const text = formatState(loop, extra);
    const written = digest(text);
    if (written === file.digest) return;
    this.#store.files.write(file.name, text);
    this.record = { ...this.record, file: { ...file, digest: written } };
  }
}
