// What the live page shows and does. Each button runs the command that a user would type, so that the two agree.

import { randomUUID } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { text as readBody } from "node:stream/consumers";
import { KB } from "../../basics/quantities.ts";
import { MAX_TEXT_BYTES, Refusal } from "../../basics/refusal.ts";
import { isActive } from "../../engine/loop.ts";
import { describePull } from "../../messages/pull/standing.ts";
import { type Listed, renderDiff, renderLoops, renderShell } from "../../messages/report/html/live.ts";
import { timelineSoFar } from "../../runtime/history.ts";
import { patchOf } from "../../runtime/released-rounds.ts";
import { runCommandLine } from "../../runtime/worktrees/command-line.ts";
import { readActivity } from "../../store/activity.ts";
import type { Store } from "../../store/index.ts";
import { digest } from "../../system/text.ts";
import { changesOf, spanOrRefuse } from "../../workspace/taking-back.ts";
import { howToResume } from "../loops/describe.ts";
import { type Found, findEveryLoop } from "../loops/find.ts";
import { reportOf } from "../loops/report.ts";

export interface Answer {
  status?: number;
  html?: string;
  text?: string;
  /** Marks the page's own scripts. The browser runs no other. */
  nonce?: string;
}

const SHOWN_ACTIVITY = 5;
const DIFF_BYTES = 200 * KB;

/** Names a loop among those of all projects. Its id is unique only in its own. */
const keyOf = ({ loop, store }: Found): string => `${loop.id}-${digest(store.records.root).slice(0, 8)}`;
const projectOf = ({ layout, worktree }: Found): string => worktree?.origin.root ?? layout.directory;

function listed(found: Found): Listed {
  const { loop, store, worktree } = found;
  const { pull, isFollowed = false } = worktree?.whereabouts ?? {};
  return {
    pull: pull && {
      lines: describePull(pull, isFollowed, isActive(loop)),
      isFollowed,
      isFine: pull.ending?.status === "completed",
    },
    ...{ loop, key: keyOf(found), project: projectOf(found), branch: worktree?.origin.branch },
    activity: isActive(loop) ? readActivity(store.records.folderOf(loop.id), SHOWN_ACTIVITY) : [],
    howToResume: howToResume(found),
  };
}

async function diffOf({ store, loop }: Found, id: string | undefined): Promise<string> {
  const task = loop.plan.tasks.find((each) => each.id === id);
  const timeline = await timelineSoFar(store, loop);
  const { from, to } = await (task ? patchOf(store, loop, task) : changesOf(timeline, spanOrRefuse(timeline)));
  return renderDiff(await store.workspace.diff(from, to, DIFF_BYTES));
}

async function act(found: Found, words: string[], input?: string): Promise<Answer> {
  const { ok, stdout, stderr } = await runCommandLine(projectOf(found), words, input);
  return { status: ok ? 200 : 409, text: [stdout, stderr].filter(Boolean).join("\n") };
}

function readWords(request: IncomingMessage): Promise<string> {
  if (!(Number(request.headers["content-length"]) <= MAX_TEXT_BYTES)) throw new Refusal("That is too long to tell.");
  return readBody(request);
}

export class Site {
  readonly #token: string;
  /** Kept between requests, since a store reads again only the records that have changed. */
  readonly #stores = new Map<string, Store>();

  constructor(token: string) {
    this.#token = token;
  }

  async answer(request: IncomingMessage, { pathname, searchParams }: URL): Promise<Answer> {
    const route = `${request.method} ${pathname}`;
    const all = findEveryLoop(this.#stores);
    const loops = (): string => renderLoops(all.map(listed), this.#token, Date.now());
    if (route === "GET /loops") return { html: loops() };
    if (route === "GET /") {
      const nonce = randomUUID();
      return { html: renderShell(loops(), nonce), nonce };
    }
    const found = all.find((each) => keyOf(each) === searchParams.get("loop"));
    if (!found) return { status: 404, text: "There is no such loop." };
    const { id } = found.loop;
    const task = searchParams.get("task") || undefined;
    switch (route) {
      case "GET /report":
        return { html: await reportOf(found, "html") };
      case "GET /diff":
        return { html: await diffOf(found, task) };
      case "POST /tell":
        return act(found, ["tell", ...(task ? [`--task=${task}`] : []), "-", id], await readWords(request));
      case "POST /accept":
        return act(found, ["accept", "--", id, ...(task ? [task] : [])]);
      case "POST /pause":
      case "POST /stop":
        return act(found, [pathname.slice(1), id]);
      default:
        return { status: 404, text: "There is no such page." };
    }
  }
}
