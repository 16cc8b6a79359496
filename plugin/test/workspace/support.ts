import { Recorder } from "../../src/runtime/recorder.ts";
import { checkpointsOf } from "../../src/workspace/format-1.ts";
import { restoreCheckpoint, undoLatest } from "../../src/workspace/taking-back.ts";
import { Workspace } from "../../src/workspace/workspace.ts";
import { tempFolder, writeFiles } from "../support/folders.ts";

/** A loop's checkpoints. `save` takes the iteration that has ended, and none or 0 for the files that one begins on. */
export function loopIn(directory, loopId = "loop-1", workspace = new Workspace(directory, tempFolder())) {
  const recorder = new Recorder(workspace, loopId, tempFolder());
  const timeline = async () => ({ workspace, loopId, checkpoints: await checkpointsOf(workspace, loopId) });
  return {
    workspace,
    timeline,
    async save(iteration = 0) {
      const saved = recorder.save({ type: "checkpoint", iteration: iteration || undefined }, Promise.resolve());
      await recorder.hasRead();
      return saved;
    },
    restore: async (which) =>
      which === "undo" ? undoLatest(await timeline()) : restoreCheckpoint(await timeline(), which),
  };
}

/** A loop whose iterations wrote these files. */
export async function worked(directory, iterations) {
  const loop = loopIn(directory);
  await loop.save();
  for (const [index, files] of iterations.entries()) {
    writeFiles(directory, files);
    await loop.save(index + 1);
  }
  return loop;
}
