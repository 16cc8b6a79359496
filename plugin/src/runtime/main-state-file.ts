import { join } from "node:path";
import { pick } from "../basics/collections.ts";
import { clip } from "../basics/quantities.ts";
import { hasStateFile } from "../engine/definition.ts";
import { isActive, isPaused } from "../engine/loop.ts";
import { define, redefine } from "../engine/presets.ts";
import { goalTerms } from "../options/terms.ts";
import type { LoopRecord } from "../store/formats/format-2.ts";
import { readSettings } from "../store/settings.ts";
import { type FileReading, isForeign, MAIN_STATE_FILE } from "../store/state-files.ts";
import type { StateFile } from "../store/state-format.ts";
import type { Project } from "./project.ts";
import type { Runner } from "./runner.ts";

/** Whose the main state file is. A `foreign` one has no private record: it was cloned, copied or left by another plugin. */
export function inspectMainFile(project: Project): { holder?: LoopRecord; foreign?: FileReading } {
  const holder = project.records().find(({ file }) => file?.name === MAIN_STATE_FILE);
  const reading = project.store.files.read(holder?.file ?? { name: MAIN_STATE_FILE });
  if (!holder) return reading.type === "deleted" ? {} : { foreign: reading };
  const isReplaced = reading.type === "changed" && isForeign(reading.file, holder.loop);
  return isReplaced && !isActive(holder.loop) ? { holder, foreign: reading } : { holder };
}

/** Gives a foreign file a paused loop of its own. Its checks are set aside: nobody here has typed them. */
export function adoptFile(project: Project, { file, digest }: { file: StateFile; digest: string }): Runner {
  const { holder } = inspectMainFile(project);
  if (holder) project.open(holder.loop.id)?.files.note({ file: undefined });
  const settings = readSettings(project.host);
  // The file may add to the proofs that the settings ask for, and may not relax their checks.
  const { verify = [], protect = [], review, requireProof, ...options } = file.options;
  const ignored = { allowTestChanges: undefined, allowOldFailures: undefined };
  const terms = goalTerms(file.task, { debounceMs: 0, ...options, ...ignored }, settings);
  const added = {
    protect: [...(settings.protect ?? []), ...protect],
    review: settings.review || review,
    requireProof: settings.requireProof || requireProof,
  };
  // The loop gets no session id yet. With the file's id, a later `git checkout` of the file would pass as an edit.
  const runner = project.create(redefine(define(terms), added), "", false);
  const { loop } = runner;
  const work = { ...loop.work, ...pick(file, ["steps", "stepsRevision", "notes"]) };
  const user = { told: (file.told ?? []).map((text) => ({ text, at: loop.startedAt, isHeard: true })) };
  runner.files.record = { loop: { ...loop, work, user, budget: { ...loop.budget, iteration: file.iteration } } };
  const unconfirmed = verify.filter((command) => !settings.verify?.includes(command));
  runner.files.note({ file: { name: MAIN_STATE_FILE, digest }, extra: file.extra, unconfirmed });
  return runner;
}

/** Moves a stopped loop's file, edits included, into its private folder. Gives what the user should know. */
function archive({ store: { files } }: Project, runner: Runner | undefined): string[] {
  const { file } = runner?.files.record ?? {};
  if (!runner || !file) return [];
  const reading = runner.files.readFile();
  runner.takeEdits();
  const copy = files.exists(file.name) ? files.archive(file.name, runner.files.folder) : undefined;
  runner.files.note({ file: undefined });
  const { id, status, definition } = runner.loop;
  return [
    ...(reading.type === "unreadable" ? [`The old state file could not be read, and is kept as ${copy}`] : []),
    ...(status === "completed"
      ? []
      : [`The unfinished loop "${clip(definition.text, 50)}" was archived. To continue it: /auto-loop --resume ${id}`]),
  ];
}

function vacateMainFile(project: Project): string[] {
  const { holder, foreign } = inspectMainFile(project);
  if (foreign?.type === "changed") return archive(project, adoptFile(project, foreign));
  if (!foreign) return archive(project, holder && project.open(holder.loop.id));
  const copy = project.store.files.archive(MAIN_STATE_FILE, join(project.store.records.root, "unreadable"));
  return [`The old state file could not be read, and is kept as ${copy}`];
}

/** Finds a state file for a loop that keeps one, before it starts or goes on. Gives remarks for its notice. */
export function holdStateFile(project: Project, { loop, files }: Runner): string[] {
  const { record } = files;
  if (!hasStateFile(loop.definition)) return [];
  const { holder, foreign } = inspectMainFile(project);
  if (record.file && !(foreign && holder?.loop.id === loop.id)) {
    // Without a digest, a file that was deleted is written anew.
    if (!project.store.files.exists(record.file.name)) files.note({ file: { name: record.file.name } });
    return [];
  }
  const isLeftOver = ({ file, loop: other }: LoopRecord): boolean =>
    !!file &&
    file.name !== MAIN_STATE_FILE &&
    !isActive(other) &&
    (!isPaused(other) || other.sessionId === loop.sessionId);
  const leftovers = project.records().filter(isLeftOver);
  const remarks = leftovers.flatMap((other) => archive(project, project.open(other.loop.id)));
  const taken = holder !== undefined && isActive(holder.loop);
  if (!taken) remarks.push(...vacateMainFile(project));
  const name = taken ? `auto-loop.${loop.id}.local.md` : MAIN_STATE_FILE;
  files.note({ file: { name } });
  return taken
    ? [...remarks, `Another loop is running, so this one's state is in ${project.store.files.label(name)}.`]
    : remarks;
}
