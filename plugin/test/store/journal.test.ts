import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { appendJournal, readJournal } from "../../src/store/journal.ts";
import { tempFolder } from "../support/folders.ts";

test("a journal that was never written is empty", () => {
  expect(readJournal(tempFolder())).toEqual([]);
});

test.each(['\n{"at":1,"type":"ask', "\n\0\0\0", "\n"])("the torn line %j spoils no other entry", (torn) => {
  const folder = tempFolder();
  appendJournal(folder, { type: "asking", what: "one\ntwo" });
  appendFileSync(join(folder, "journal.jsonl"), torn);
  appendJournal(folder, { type: "asking", what: "three" });
  expect(readJournal(folder).map(({ what }) => what)).toEqual(["one\ntwo", "three"]);
});
