// Pushes a loop's branch, and keeps its pull request up to date. Each step looks first, so it is safe to repeat.

import { setTimeout as delay } from "node:timers/promises";
import { formatClock, plural, SECOND } from "../../basics/quantities.ts";
import type { Loop } from "../../engine/loop.ts";
import { type Forge, ForgeOutage, type Pull, type PullText } from "../../forges/forge.ts";
import { hasParts, withoutMarks, withPartsOf } from "../../messages/pull/template.ts";
import { appendJournal } from "../../store/journal.ts";
import type { Origin, Target, WorktreeNote } from "../../store/worktrees.ts";
import { writeWhole } from "../../system/atomic.ts";
import { git } from "../../system/git.ts";
import { quoteForShell } from "../../system/shell.ts";
import { isAncestor } from "../../workspace/head.ts";
import { droppedCommit, mergeTheirs } from "../../workspace/remote.ts";
import type { RunContext } from "../run/context.ts";
import { sayIn, workplaceOf, worktreeOf } from "../worktree/holding.ts";
import { restoreWorktree } from "../worktree/preparing.ts";
import type { Destination } from "./destination.ts";
import { pullTextOf } from "./text.ts";

export class Publisher {
  readonly run: RunContext;
  readonly note: WorktreeNote;
  readonly destination: Destination;
  readonly target: Target;

  constructor(run: RunContext, note: WorktreeNote, destination: Destination) {
    this.run = run;
    this.note = note;
    this.destination = destination;
    this.target = note.origin.target as Target;
  }

  get loop(): Loop {
    return (this.note.find() as { loop: Loop }).loop;
  }

  /** Shows a notice, and journals it so that `status --follow` has it too. */
  say(text: string): void {
    const { records, loop } = this.note.find() ?? {};
    if (records && loop) appendJournal(records.folderOf(loop.id), { type: "notice", text });
    sayIn(this.run)(text);
  }

  remember(changes: Origin["pull"]): void {
    this.note.update({ pull: { ...this.note.origin.pull, ...changes } });
  }

  async wait(ms: number, waitsFor: string): Promise<void> {
    if (waitsFor !== this.note.origin.pull?.waitsFor) this.remember({ waitsFor });
    this.run.output.progress(this.note.name, `waiting for ${waitsFor}`);
    await delay(ms, undefined, { signal: this.run.signal }).finally(() => this.run.output.progress(this.note.name));
  }

  /** Tries again for as long as the forge may be down. */
  async patiently<T>(attempt: () => Promise<T>): Promise<T> {
    const { ciWait, ciTimeout } = this.loop.definition.options;
    const giveUpAt = Date.now() + ciTimeout;
    for (let tries = 0; ; tries++) {
      this.run.signal.throwIfAborted();
      try {
        return await attempt();
      } catch (error) {
        if (!(error instanceof ForgeOutage)) throw error;
        const retryAt = Math.max((error.retryAt ?? 0) + SECOND, Date.now() + ciWait * Math.min(2, 2 ** tries / 40));
        if (retryAt > giveUpAt) throw error;
        if (tries === 0) this.say(`${error.message.replace(/\.$/, "")}. Next try at ${formatClock(retryAt)}.`);
        await this.wait(retryAt - Date.now(), "the forge");
      }
    }
  }

  tip(): Promise<string> {
    return worktreeOf(this.note).tip();
  }

  /** Brings in what others have pushed to the branch, and never puts back what they have taken off it. */
  async catchUp(): Promise<void> {
    const { root, branch, pull } = this.note.origin;
    const theirs = await this.destination.remote.fetch(branch);
    if (!theirs) return;
    const own = await this.tip();
    const dropped = pull?.pushed && (await droppedCommit(root, own, pull.pushed, theirs));
    if (!dropped && (await isAncestor(root, theirs, own))) return;
    await restoreWorktree(this.run, this.note);
    if (dropped) {
      const rebase = `git -C ${quoteForShell(this.note.path)} rebase --onto ${theirs.slice(0, 7)} ${dropped.slice(0, 7)}`;
      throw new Error(
        `Somebody has rewritten the branch on the remote, and a push would undo that. Run \`${rebase}\` to go on from their version, and resume`,
      );
    }
    this.remember({ pushed: theirs });
    await mergeTheirs(this.note.path, theirs);
    this.say(`Merged what others have pushed to the branch, up to ${theirs.slice(0, 7)}.`);
  }

  /** What is committed on the branch after the loop has left it is the user's, and theirs to publish. */
  async #refuseUsersCommits(own: string): Promise<void> {
    const { remote } = this.destination;
    const { root, branch, deliveredTip } = this.note.origin;
    if (!deliveredTip || own === deliveredTip) return;
    const known = [deliveredTip, await remote.fetch(branch)].filter(Boolean);
    const count = Number(await git(root, ["rev-list", "--count", own, "--not", ...known]));
    if (count > 0)
      throw new Error(
        `You have ${plural(count, "commit")} on ${branch} that ${remote.name} lacks, and the loop publishes only its own work. Push yours or take it off the branch, and resume`,
      );
  }

  /** Tells whether the branch has anything that its base lacks. */
  async push(): Promise<boolean> {
    const { remote } = this.destination;
    const { root, branch, pull } = this.note.origin;
    const own = await this.tip();
    if (own === this.target.baseCommit) return false;
    if (own === pull?.pushed) return true;
    await this.#refuseUsersCommits(own);
    await this.catchUp();
    const pushed = await this.tip();
    if (pushed !== (await remote.tipOf(branch))) {
      this.run.signal.throwIfAborted();
      await remote.push(branch, this.note.whereabouts.path ?? root).catch(async (error) => {
        // The push of a run that was killed may have got there first.
        if ((await remote.tipOf(branch)) !== pushed) throw error;
      });
      this.say(`Pushed ${pushed.slice(0, 7)} to ${remote.name}/${branch}.`);
    }
    this.remember({ pushed });
    return true;
  }

  #text(): Promise<PullText> {
    return pullTextOf(workplaceOf(this.note, () => {}).store(), this.loop, this.note);
  }

  async writeText(): Promise<void> {
    const { title, text } = await this.#text();
    const file = `${this.note.path}.pr.md`;
    writeWhole(file, `# ${title}\n\n${withoutMarks(text)}\n`);
    this.remember({ file });
  }

  /** A person's title stays, and so do their own choice of a draft and what they have added to the text. */
  async #update(forge: Forge, pull: Pull, wanted: PullText): Promise<Pull> {
    const text = withPartsOf(wanted.text, pull.text);
    if (!hasParts(text))
      this.say(
        `The pull request's text has been replaced, so it is not kept up to date. For the loop's own: auto-loop report --pr ${this.loop.id}`,
      );
    const isDraft = wanted.isDraft === this.note.origin.pull?.wantsDraft ? pull.isDraft : wanted.isDraft;
    const isSame = text === pull.text && isDraft === pull.isDraft;
    return isSame ? pull : forge.editPull(pull, { title: pull.title, text, isDraft });
  }

  async openOrUpdate(forge: Forge): Promise<Pull> {
    const { branch, pull: before } = this.note.origin;
    const wanted = await this.#text();
    const pull = await this.patiently(async () => {
      const found = await forge.findPull(branch);
      if (!found) return forge.openPull(branch, this.target.base, wanted);
      return found.state === "open" ? this.#update(forge, found, wanted) : found;
    });
    this.remember({ url: pull.url, isDraft: pull.isDraft, wantsDraft: wanted.isDraft });
    if (!before?.url) this.say(`Opened ${pull.isDraft ? "the draft " : ""}${pull.url}`);
    return pull;
  }
}
