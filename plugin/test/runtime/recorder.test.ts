import { expect, test, vi } from "vitest";
import { Recorder } from "../../src/runtime/recorder.ts";
import { Workspace } from "../../src/workspace/workspace.ts";
import { tempFolder, tempRepository, writeFiles } from "../support/folders.ts";

test("only the first save waits for the borrowed objects to be copied, and it says if that fails", async () => {
  const root = tempRepository({ a: "0" });
  const workspace = new Workspace(root, tempFolder());
  let fail: (error: Error) => void;
  const secure = vi.spyOn(workspace, "secure").mockReturnValue(
    new Promise((_, reject) => {
      fail = reject;
    }),
  );
  const recorder = new Recorder(workspace, "loop-1", tempFolder());
  const save = () => recorder.save({ type: "checkpoint" }, Promise.resolve());
  const first = save();
  await vi.waitUntil(() => secure.mock.calls.length > 0, 30_000);

  writeFiles(root, { a: "as the check left it" });
  expect(await save()).toEqual([]);
  expect((await recorder.timeline()).checkpoints).toHaveLength(2);

  fail(new Error("the disk is full"));
  expect(await first).toEqual([expect.stringMatching(/^Checkpoints are off.*the disk is full/)]);
});
