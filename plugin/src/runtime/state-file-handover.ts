import { join } from "node:path";
import { clip } from "../basics/quantities.ts";
import { isActive, isKind, isPaused } from "../engine/loop.ts";
import { defineGoal } from "../options/terms.ts";
import type { LoopRecord } from "../store/records.ts";
import { readSettings } from "../store/settings.ts";
import { isForeign, MAIN_STATE_FILE, type Reading } from "../store/state-files.ts";
import type { StateFile } from "../store/state-format.ts";
import type { Project } from "./project.ts";
import type { Runner } from "./runner.ts";

/** Whose the main state file is. A `stranger` has no private record: it was cloned, copied or left by another plugin. */
export function inspectMainFile(project: Project): { holder?: LoopRecord; stranger?: Reading } {
  const holder = project.records().find(({ file }) => file?.name === MAIN_STATE_FILE);
  const reading = project.store.files.read(holder?.file ?? { name: MAIN_STATE_FILE });
  if (!holder) return reading.type === "deleted" ? {} : { stranger: reading };
  const foreign = reading.type === "changed" && isForeign(reading.file, holder.loop);
  return foreign && !isActive(holder.loop) ? { holder, stranger: reading } : { holder };
}

/** Gives a stranger's file a paused loop of its own. Its checks are set aside: nobody here has typed them. */
export function adoptStranger(project: Project, { file, digest }: { file: StateFile; digest: string }): Runner {
  const { holder } = inspectMainFile(project);
  if (holder) project.open(holder.loop.id)?.keeper.note({ file: undefined });
  const { verify, ...proof } = file.proof;
  const { iterations: maxIterations, durationMs, tokens: maxTokens, cost: maxCost } = file.limits;
  const flags = { maxIterations, for: durationMs, maxTokens, maxCost, forceLoop: file.force, debounceMs: file.delayMs };
  const definition = defineGoal(file.task, { ...flags, plan: proof.plan }, readSettings(project.host));
  definition.proof.review ||= proof.review;
  definition.proof.protect = [...definition.proof.protect, ...proof.protect];
  // It has no conversation until it is resumed. With the file's own, a later checkout of that file would pass as an edit.
  const runner = project.create(definition, "", false);
  const { loop } = runner;
  const { iteration, notes, steps, stepsRevision } = file;
  runner.keeper.record = { loop: { ...loop, iteration, notes, stepsRevision, steps: { ...loop.steps, ...steps } } };
  const unconfirmed = verify.filter((command) => !definition.proof.verify.includes(command));
  runner.keeper.note({ file: { name: MAIN_STATE_FILE, digest }, extra: file.extra, unconfirmed });
  return runner;
}

/** Moves a stopped loop's file, edits included, into its private folder. Gives what the user should know. */
function archive(runner: Runner | undefined): string[] {
  const { file } = runner?.keeper.record ?? {};
  if (!runner || !file) return [];
  const { files } = runner.project.store;
  const reading = runner.keeper.readFile();
  runner.takeEdits();
  const copy = files.exists(file.name) ? files.archive(file.name, runner.keeper.folder) : undefined;
  runner.keeper.note({ file: undefined });
  const { id, status, definition } = runner.loop;
  return [
    ...(reading.type === "unreadable" ? [`The old state file could not be read, and is kept as ${copy}`] : []),
    ...(status === "completed"
      ? []
      : [`The unfinished loop "${clip(definition.text, 50)}" was archived. To continue it: /auto-loop --resume ${id}`]),
  ];
}

function vacateMainFile(project: Project): string[] {
  const { holder, stranger } = inspectMainFile(project);
  if (stranger?.type === "changed") return archive(adoptStranger(project, stranger));
  if (!stranger) return archive(holder && project.open(holder.loop.id));
  const copy = project.store.files.archive(MAIN_STATE_FILE, join(project.store.records.root, "unreadable"));
  return [`The old state file could not be read, and is kept as ${copy}`];
}

/** Finds a goal loop a state file before it starts or goes on. Gives remarks for its notice. */
export function holdStateFile(runner: Runner): string[] {
  const { project, loop } = runner;
  const { record } = runner.keeper;
  if (!isKind(loop, "goal")) return [];
  const { holder, stranger } = inspectMainFile(project);
  if (record.file && !(stranger && holder?.loop.id === loop.id)) {
    // Without a digest, a file that was deleted is written anew.
    if (!project.store.files.exists(record.file.name)) runner.keeper.note({ file: { name: record.file.name } });
    return [];
  }
  const leftovers = project.records().filter(({ file, loop: other }) => {
    return (
      file &&
      file.name !== MAIN_STATE_FILE &&
      !isActive(other) &&
      (!isPaused(other) || other.sessionId === loop.sessionId)
    );
  });
  const remarks = leftovers.flatMap((other) => archive(project.open(other.loop.id)));
  const taken = holder !== undefined && isActive(holder.loop);
  if (!taken) remarks.push(...vacateMainFile(project));
  const name = taken ? `auto-loop.${loop.id}.local.md` : MAIN_STATE_FILE;
  runner.keeper.note({ file: { name } });
  return taken
    ? [...remarks, `Another loop is running, so this one's state is in ${project.store.files.label(name)}.`]
    : remarks;
}
