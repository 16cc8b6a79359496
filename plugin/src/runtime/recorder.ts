import { MB } from "../basics/quantities.ts";
import type { Effect } from "../engine/events.ts";
import { appendJournal } from "../store/journal.ts";
import { gitRefusal, gitSaid, headOf } from "../system/git.ts";
import { addCheckpoint, type Checkpoint, type Label, ofTurns, spanOf, standingOf } from "../workspace/checkpoints.ts";
import { checkpointsOf } from "../workspace/format-1.ts";
import { LARGEST_UNTRACKED } from "../workspace/snapshot.ts";
import type { Timeline } from "../workspace/taking-back.ts";
import type { Workspace } from "../workspace/workspace.ts";

type Wanted = Extract<Effect, { type: "checkpoint" }>;

interface Added {
  snapshot: string;
  isFirst: boolean;
}

/** A checkpoint's git processes would slow the host while it builds the next request, so they start this much later. */
const HEAD_START_MS = 500;

/** Saves one loop's checkpoints, one after another, while the model thinks. */
export class Recorder {
  readonly #workspace: Workspace;
  readonly #loopId: string;
  readonly #folder: string;
  #checkpoints?: Checkpoint[];
  #saved: Promise<unknown> = Promise.resolve();
  #begun: Promise<unknown> = Promise.resolve();
  #hurry = (): void => {};
  #isSecuring = false;

  constructor(workspace: Workspace, loopId: string, folder: string) {
    this.#workspace = workspace;
    this.#loopId = loopId;
    this.#folder = folder;
  }

  /** Resolves once the files may change again. Never rejects. */
  async hasRead(): Promise<void> {
    this.#hurry();
    await this.#begun;
    await this.#workspace.hasRead();
  }

  /** With every checkpoint that has been asked for. To read their files through git, wait for `workspace.secure()`. */
  async timeline(): Promise<Timeline> {
    this.#hurry();
    await this.#saved;
    return { workspace: this.#workspace, loopId: this.#loopId, checkpoints: await this.#load() };
  }

  /** From a snapshot, or else the loop's start, to the present. Rejects where there are no checkpoints. */
  async soFar(since?: string): Promise<{ start: string; now: string; files: string[] }> {
    const { workspace, checkpoints } = await this.timeline();
    const now = await workspace.snapshot();
    const start = since ?? spanOf(checkpoints)?.from.snapshot ?? now;
    return { start, now, files: (await workspace.changes(start, now)).files };
  }

  async #load(): Promise<Checkpoint[]> {
    this.#checkpoints ??= await checkpointsOf(this.#workspace, this.#loopId);
    return this.#checkpoints;
  }

  /** Takes the checkpoint once `still` resolves. Gives what the user should know of it. */
  save(wanted: Wanted, still: Promise<unknown>): Promise<string[]> {
    this.#hurry();
    const due = new Promise<void>((resolve) => {
      const timer = setTimeout(resolve, wanted.iteration === undefined || wanted.settled ? 0 : HEAD_START_MS);
      this.#hurry = () => resolve(clearTimeout(timer));
    });
    const begun = Promise.all([this.#begun, still, due]).then(() => ({ taking: this.#workspace.snapshot() }));
    const earlier = this.#saved;
    const saved = begun.then(async ({ taking }) => this.#add(wanted, (await Promise.all([taking, earlier]))[0]));
    this.#begun = begun;
    this.#saved = saved.then(
      () => {},
      () => earlier,
    );
    return saved
      .then((added) => (added ? this.#finish(added) : []))
      .catch((error) => [`Checkpoints are off, so this work can't be taken back: ${gitSaid(error)}.`]);
  }

  /** Adds a snapshot that the loop has at hand, after the checkpoints that are on their way. */
  async note(kind: Label["kind"], snapshot: string): Promise<void> {
    this.#hurry();
    const noted = this.#saved.then(async () => {
      const workspace = this.#workspace;
      const [known, { prefix }] = await Promise.all([checkpointsOf(workspace, this.#loopId), workspace.locate()]);
      const label = { kind, iteration: standingOf(known), prefix, snapshot };
      this.#checkpoints = [...known, await addCheckpoint(workspace, this.#loopId, known.at(-1), label)];
    });
    this.#saved = noted.catch(() => {});
    await noted;
  }

  /** Gives nothing if the last checkpoint says the same. */
  async #add({ iteration, settled }: Wanted, snapshot: string): Promise<Added | undefined> {
    const workspace = this.#workspace;
    // Since the last turn, another process may have restored a checkpoint.
    if (iteration === undefined) this.#checkpoints = undefined;
    const [known, { root, prefix }] = await Promise.all([this.#load(), workspace.locate()]);
    const last = ofTurns(known).at(-1);
    const label: Label = { kind: settled ? "settled" : "iteration", iteration: iteration ?? standingOf(known), prefix };
    if (iteration === undefined) Object.assign(label, { kind: "before", head: await headOf(root) });
    const isRepeat =
      last === known.at(-1) && (label.kind === "before" || (last?.kind === label.kind && last.iteration === iteration));
    if (last?.snapshot === snapshot && isRepeat) return undefined;
    const checkpoints = [...known, await addCheckpoint(workspace, this.#loopId, known.at(-1), { ...label, snapshot })];
    this.#checkpoints = checkpoints;
    if (iteration !== undefined || !last) await this.#journal(checkpoints, label.iteration, snapshot, settled);
    return { snapshot, isFirst: !last };
  }

  /** The slow end of a save, which later ones don't wait for. Only one save at a time copies the borrowed objects. */
  async #finish({ snapshot, isFirst }: Added): Promise<string[]> {
    const workspace = this.#workspace;
    if (!this.#isSecuring) {
      this.#isSecuring = true;
      await workspace.secure().finally(() => {
        this.#isSecuring = false;
      });
    }
    const { leftOut = [] } = (await workspace.manifest(snapshot)) ?? {};
    const refusal = isFirst ? await gitRefusal(workspace.directory) : undefined;
    return [
      ...leftOut.map(
        (path) => `Checkpoints leave out ${path}: it is untracked, and over ${LARGEST_UNTRACKED / MB} MB.`,
      ),
      ...(refusal ? [`Git does not open this repository (${refusal}). Checkpoints treat it as a plain folder.`] : []),
    ];
  }

  async #journal(checkpoints: Checkpoint[], iteration: number, snapshot: string, settled?: true): Promise<void> {
    const [from = snapshot, start = snapshot] = [iteration, undefined].map(
      (which) => spanOf(checkpoints, which)?.from.snapshot,
    );
    const [changes, total = changes] = await Promise.all([
      this.#workspace.changes(from, snapshot),
      from === start ? undefined : this.#workspace.changes(start, snapshot),
    ]);
    const size = { ...total, files: total.files.length };
    appendJournal(this.#folder, { type: "checkpoint", iteration, snapshot, settled, changes, total: size });
  }
}
