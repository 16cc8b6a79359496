import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { isActive } from "../../src/engine/loop.ts";
import { Project } from "../../src/runtime/project.ts";
import { prune } from "../../src/runtime/recovery.ts";
import { checkpointsOf } from "../../src/workspace/format-1.ts";
import { open } from "../runtime/support.ts";
import { writeFiles } from "../support/folders.ts";
import { done } from "../support/replies.ts";

test("a loop that is resumed after its checkpoints have gone is held, and can be accepted", async () => {
  const it = open();
  await it.type('/auto-loop --verify "test -f made" Work');
  await it.answer(1, "STATUS: IN_PROGRESS");
  await vi.waitUntil(() => it.sent[1], 30_000);
  await it.type("/loop-pause");
  await it.answer(2, "STATUS: IN_PROGRESS");
  await it.runtime.finished("ses");
  rmSync(join(it.records.root, "checkpoints.git"), { recursive: true });
  writeFiles(it.directory, { made: "" });

  await it.type("/auto-loop --resume");
  await it.answer(3, done());
  const loop = await vi.waitUntil(() => it.runtime.loops("ses").find((each) => !isActive(each)), 30_000);
  expect([loop.status, loop.reason]).toEqual(["needs-review", expect.stringContaining("the start is gone")]);
  await it.type("/loop-accept");
  await vi.waitFor(() => expect(it.runtime.loops("ses")).toMatchObject([{ status: "completed" }]), 30_000);
}, 60_000);

test("a loop that can still be resumed keeps its checkpoints, however old", async () => {
  const it = open();
  await it.type("/auto-loop --max 1 Work");
  await it.answer(1, "STATUS: IN_PROGRESS");
  const [{ id }] = await it.runtime.finished("ses");
  await it.type(`/loop-restore 99 ${id}`);
  it.runtime.dispose();
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 40 * 86_400_000 });
  onTestFinished(() => vi.useRealTimers());

  const project = new Project(it.host);
  await prune(project);
  expect(await checkpointsOf(project.store.workspace, id)).not.toEqual([]);
});
