// `auto-loop tell`: gives a loop words, whichever process runs it, and sets one that waited for them going again.

import { Refusal } from "../../basics/refusal.ts";
import { chooseToTell } from "../../conversation/choice.ts";
import { isActive, type Loop } from "../../engine/loop.ts";
import { isAnswered } from "../../engine/told.ts";
import { describeOutcome } from "../../messages/describe.ts";
import { describeTelling, refuseToTell, type Words } from "../../messages/told.ts";
import { listensFor } from "../../runtime/listening.ts";
import { type Handover, runCommandLine } from "../../runtime/worktrees/command-line.ts";
import { asItStands } from "../../store/standing.ts";
import { print } from "../print.ts";
import { readInput } from "../run/task.ts";
import { waitUntil } from "../waiting.ts";
import { withBareProject } from "./bare.ts";
import { recorded } from "./control.ts";
import { howToResume } from "./describe.ts";
import { type Found, findLoop, findLoops } from "./find.ts";

/** Resolves to the loop once it has the words, or else to nothing: they then wait for the process that next runs it. */
export async function deliver(found: Found, words: Words): Promise<Loop | undefined> {
  const { loop, layout, store } = found;
  const { owners, records } = store;
  refuseToTell(loop, words);
  const isTaken = owners.tell(loop.id, words);
  const isHeard = (): boolean => {
    const record = records.load(loop.id);
    return !!record && owners.isDriven(loop.id) && (isActive(record.loop) || listensFor(record));
  };
  await waitUntil(() => isTaken() || !isHeard());
  // No other process has taken the words, so this one opens the stopped loop, which takes them in.
  if (!isTaken() && !isActive(recorded(found))) await withBareProject(layout, (project) => project.open(loop.id));
  return isTaken() ? recorded(found) : undefined;
}

/** By the journal, since a quick loop may have stopped again by now. */
const hasResumed = ({ loop, store }: Found, since: number): boolean =>
  store.records.journal(loop.id).some(({ type, at }) => type === "resumed" && at >= since);

/** The loop's own host takes an answer up by itself, if it is still open. */
async function goesOnInConversation(found: Found, since: number): Promise<boolean> {
  await waitUntil(() => hasResumed(found, since) || !found.store.owners.isDriven(found.loop.id));
  return hasResumed(found, since);
}

/** Has a loop that waited for an answer go on where it last ran. Gives what to tell the user. */
async function setGoing(found: Found, since: number): Promise<string> {
  const { loop, layout, store, isItem, worktree } = found;
  const options = store.records.load(loop.id)?.run;
  if (!options || isItem) {
    if (!isItem && (await goesOnInConversation(found, since))) return "It goes on in its conversation.";
    return `No conversation has taken it up. To continue: ${howToResume(found)}`;
  }
  if (hasResumed(found, since)) return "It goes on in the background.";
  const sessionId = worktree?.origin.sessionId;
  const handover: Handover = { text: loop.id, flags: { resume: true }, options, sessionId, isAnswer: true };
  const folder = worktree?.origin.root ?? layout.directory;
  const { ok, stdout, stderr } = await runCommandLine(
    folder,
    ["run", "--handover", "--detach"],
    JSON.stringify(handover),
  );
  if (ok) return stdout;
  // The resume also fails if another answer has resumed the loop first.
  if (hasResumed(found, since) || isActive(asItStands(store, recorded(found)))) return "It goes on in the background.";
  throw new Error(`${stderr}\nYour words are kept. To continue: ${howToResume(found)}`);
}

function choose(all: Found[], target: string | undefined): Found {
  const loops = all.map(({ loop }) => loop);
  const followed = all.find(({ worktree }) => worktree?.isFollowed)?.loop;
  const id = target ?? (chooseToTell(loops, (each) => `auto-loop tell "<text>" ${each}`) ?? followed)?.id;
  if (id === undefined) throw new Refusal("No loop is running or paused in this project.");
  const found = findLoop(all, id);
  const { url, isClosed } = found.worktree?.origin.pull ?? {};
  if (url && !isClosed && found.loop.status === "completed")
    throw new Refusal(`Loop ${id} has done its work. To ask it for more, comment on its pull request: ${url}`);
  return found;
}

export async function tell(typed: string[], { task }: { task?: string }): Promise<void> {
  const all = findLoops(process.cwd());
  const ids = new Set(all.map(({ loop }) => loop.id));
  const at = typed.findLastIndex((word) => ids.has(word));
  const rest = at < 0 ? typed : typed.toSpliced(at, 1);
  const [text = "-", name] = rest;
  if (rest.length > (at < 0 ? 2 : 1)) throw new Refusal('Put the text in quotes, as in: auto-loop tell "Use SQLite"');
  const found = choose(all, typed[at] ?? name);
  const words = { text: text !== "-" ? text : process.stdin.isTTY ? "" : await readInput("text"), task };
  const since = Date.now();
  const loop = await deliver(found, words);
  const standing = asItStands(found.store, loop ?? recorded(found));
  print(loop ? describeTelling(found.loop, loop, words) : `That is saved, and loop ${standing.id} will find it.`);
  const wasWoken = !isActive(found.loop) && (isActive(standing) || hasResumed(found, since));
  if (loop && (isAnswered(loop) || wasWoken)) print(await setGoing(found, since));
  else if (!isActive(standing)) print(`${describeOutcome(standing)}\nTo continue: ${howToResume(found)}`);
}
