import { spawnSync } from "node:child_process";
import { setImmediate } from "node:timers/promises";
import { expect, test } from "vitest";
import { checkInTurn } from "../../src/store/siblings.ts";
import { tempFolder, writeFiles } from "../support/folders.ts";

test("checks go on one at a time after a loop has died in its own", async () => {
  const folder = tempFolder();
  writeFiles(folder, { checking: `${spawnSync(process.execPath, ["-e", "0"]).pid}` });
  const steps = [];
  const check = async () => {
    steps.push("begin");
    await setImmediate();
    steps.push("end");
  };
  await Promise.all([1, 2].map(() => checkInTurn(folder, new AbortController().signal, check)));
  expect(steps).toEqual(["begin", "end", "begin", "end"]);
});
