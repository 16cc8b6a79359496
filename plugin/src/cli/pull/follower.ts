// Looks at a pull request until there is work for the loop, or nothing more to wait for. It makes no model call.

import { clip, KB, listOf, plural } from "../../basics/quantities.ts";
import type { Loop } from "../../engine/loop.ts";
import { NEW_WATCH, type PullEnding, pauseBeforeLook, type Sight, watchPull } from "../../engine/pull-request.ts";
import type { CiCheck, Forge, Pull, Remark } from "../../forges/forge.ts";
import { takeTokens } from "../../forges/tokens.ts";
import { render } from "../../messages/prompts.ts";
import { cleanerFor, withoutSecrets } from "../../messages/pull/public.ts";
import type { Task } from "../../plans/task.ts";
import { excerpt } from "../../proofs/checks/excerpt.ts";
import { conflictsBetween } from "../../workspace/carrying.ts";
import { isAncestor } from "../../workspace/head.ts";
import type { Publisher } from "./publisher.ts";
import { newRemarks, owedAnswers, taskOfRemark, trustedRemarks } from "./remarks.ts";

const LOG_BYTES = 12 * KB;

interface Look {
  pull: Pull;
  sight: Sight;
  checks: CiCheck[];
  remarks: Remark[];
}

const keyOfCheck = (head: string, name: string): string => `check ${head} ${name}`;

/** Gitea names a job after its event too, which differs between a branch and a pull request. */
const jobOf = (name: string): string => name.replace(/ \((push|pull_request)\)$/, "");

async function taskOfCheck(
  { plan }: Loop,
  head: string,
  check: CiCheck,
): Promise<Pick<Task, "key" | "title" | "text">> {
  const { name } = check;
  const log = excerpt(await check.log(), LOG_BYTES) || "The forge has no log of it.";
  const tries = plan.followUps?.filter(({ key }) => key.replace(/^check \w+ /, "") === name).length ?? 0;
  const text = render({ template: "follow-up", values: { check: { name, log, tries } } });
  return { key: keyOfCheck(head, name), title: clip(`Mend the check ${jobOf(name)}`, 72), text };
}

export function endingOfClosed({ state }: Pull): PullEnding {
  return { status: state === "merged" ? "completed" : "needs-review", reason: `The pull request has been ${state}` };
}

export class PullFollower {
  readonly #publisher: Publisher;
  readonly #forge: Forge;
  #watch = NEW_WATCH;
  /** Whether each author may write. Kept for one `follow`, or each look would ask the forge again. */
  readonly #writers = new Map<string, boolean>();
  /** The jobs that fail on the base too, by the pull request's head at the time. */
  readonly #failingOnBase = new Map<string, string[]>();

  constructor(publisher: Publisher, forge: Forge) {
    this.#publisher = publisher;
    const mayWrite = async (user: string): Promise<boolean> => {
      const may = this.#writers.get(user) ?? (await forge.mayWrite(user));
      this.#writers.set(user, may);
      return may;
    };
    this.#forge = { ...forge, mayWrite };
  }

  /** The jobs that fail on the commit that the work began from, or on the one that it would be merged into. */
  async #jobsFailingOnBase(head: string): Promise<string[]> {
    const { target, destination } = this.#publisher;
    const known = this.#failingOnBase.get(head);
    if (known) return known;
    const commits = new Set([target.baseCommit, (await destination.remote.tipOf(target.base)) || target.baseCommit]);
    const checks = (await Promise.all([...commits].map((commit) => this.#forge.checks(commit)))).flat();
    const failing = checks.flatMap(({ name, state }) => (state === "failed" ? jobOf(name) : []));
    if (checks.every(({ state }) => state !== "pending")) this.#failingOnBase.set(head, failing);
    return failing;
  }

  /** A forge may name an earlier commit for a while after a push. Only git can tell that from a rewound branch. */
  async #headOf({ head }: Pull): Promise<string> {
    const { note, destination } = this.#publisher;
    const { root, branch, pull: { pushed = head } = {} } = note.origin;
    const isEarlier = head !== pushed && (await isAncestor(root, head, pushed));
    return (isEarlier && (await destination.remote.tipOf(branch))) || head;
  }

  async #look(number: number): Promise<Look> {
    const { loop } = this.#publisher;
    const pull = await this.#forge.pull(number);
    const head = await this.#headOf(pull);
    const [checks, remarks] = [await this.#forge.checks(head), await trustedRemarks(this.#forge, pull)];
    const failingOnBase = checks.some(({ state }) => state === "failed") ? await this.#jobsFailingOnBase(head) : [];
    const given = new Set(loop.plan.followUps?.map(({ key }) => key));
    const seen = checks.map(({ name, state }) => {
      return {
        name,
        state,
        failsOnBase: failingOnBase.includes(jobOf(name)),
        wasGiven: given.has(keyOfCheck(head, name)),
      };
    });
    return { pull, checks, remarks, sight: { head, checks: seen, newRemarks: newRemarks(remarks, loop).length } };
  }

  async #tasksFor({ sight, checks, remarks }: Look, red: string[]): Promise<Task[]> {
    const { loop } = this.#publisher;
    const fresh = newRemarks(remarks, loop);
    const failed = checks.filter(({ name }) => red.includes(name));
    const ofChecks = await this.#publisher.patiently(() =>
      Promise.all(failed.map((check) => taskOfCheck(loop, sight.head, check))),
    );
    const found = [
      red.length > 0 && `a failure of ${listOf(red)}`,
      fresh.length > 0 && plural(fresh.length, "new remark"),
    ];
    this.#publisher.say(`The pull request has ${found.filter(Boolean).join(", and ")}.`);
    return [...ofChecks, ...fresh.map((remark) => taskOfRemark(remark, remarks))].map((task, index) => ({
      ...{ ...task, id: `P${(loop.plan.followUps?.length ?? 0) + index + 1}` },
      text: withoutSecrets(task.text, takeTokens()),
      title: withoutSecrets(task.title, takeTokens()),
      ...{ phase: "pull request", done: false, dependsOn: [], checks: [] },
    }));
  }

  /** GitHub runs no CI for a pull request that can't be merged, so no check would tell of that. */
  async #withConflicts(ending: PullEnding): Promise<PullEnding> {
    const { destination, target, note } = this.#publisher;
    const base = await destination.remote.fetch(target.base);
    const files = await conflictsBetween(note.origin.root, base, await this.#publisher.tip());
    if (files.length === 0) return ending;
    const reason = `${ending.reason}. It conflicts with ${target.base} in ${listOf(files)}, which is for you to resolve`;
    return { ...ending, status: "needs-review", reason };
  }

  async answer(pull: Pull): Promise<void> {
    const publisher = this.#publisher;
    const { loop, note } = publisher;
    if (!loop.plan.followUps?.length) return;
    const clean = cleanerFor(loop, [note.path, note.origin.root], "markdown");
    await publisher.patiently(async () => {
      for (const { remark, text } of owedAnswers(await trustedRemarks(this.#forge, pull), loop, clean)) {
        publisher.run.signal.throwIfAborted();
        await this.#forge.comment(pull, text, remark);
        publisher.say(`Answered ${remark.url}`);
      }
    });
  }

  async follow({ number }: Pull): Promise<Task[] | PullEnding> {
    const publisher = this.#publisher;
    const { options } = publisher.loop.definition;
    this.#writers.clear();
    while (true) {
      const look = await publisher.patiently(() => this.#look(number));
      publisher.remember({ isClosed: look.pull.state !== "open", isDraft: look.pull.isDraft });
      if (look.pull.state !== "open") return endingOfClosed(look.pull);
      const { watch, move } = watchPull(this.#watch, look.sight, options, Date.now());
      if (watch.head !== this.#watch.head) publisher.say(`Following the checks of ${watch.head.slice(0, 7)}.`);
      this.#watch = watch;
      if (move.type === "end") return this.#withConflicts(move.ending);
      if (move.type === "mend") return this.#tasksFor(look, move.checks);
      await publisher.wait(pauseBeforeLook(watch, options, Date.now()), move.for);
    }
  }
}
