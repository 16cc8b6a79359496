import type { Loop } from "../../engine/loop.ts";
import type { Store } from "../../store/index.ts";
import { readJournal } from "../../store/journal.ts";
import { type Summary, summarise } from "./summary.ts";

/** The summary of a loop's journal as it is on disk now. */
export function summaryOf({ records }: Store, { id }: Loop): Summary {
  return summarise(readJournal(records.folderOf(id)));
}
