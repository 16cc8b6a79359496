import { join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { type LoopRecord, RECORD_FILE, type Records, VERSION } from "./records.ts";

/** Apart from `Records`, which every start of a host loads and which mostly only reads. */
export function saveRecord(records: Records, record: LoopRecord): void {
  const text = JSON.stringify({ version: VERSION, directory: records.directory, ...record });
  writeFileAtomic.sync(join(records.folderOf(record.loop.id), RECORD_FILE), text);
}
