// `--issue`: an issue as a loop's task. Only people who may write to the repository can give a loop work.

import { KB, plural } from "../basics/quantities.ts";
import { Refusal } from "../basics/refusal.ts";
import type { Forge, Issue, Post } from "../forges/forge.ts";
import { findForge } from "../forges/index.ts";
import type { ForgeTokens } from "../forges/tokens.ts";
import { shownOnPage } from "../messages/pull/public.ts";
import type { StartRequest } from "../options/commands/goal.ts";
import type { ReadIssue } from "../options/terms.ts";
import { repositoryRoot } from "../system/git.ts";
import { Remote } from "../workspace/remote.ts";

/** Each prompt that states the task carries all of it. */
const MOST_BYTES = 64 * KB;

interface Asking {
  tokens: ForgeTokens;
  /** Shows a text to a person, and tells whether they agree. Absent where there is nobody to ask. */
  confirm?(text: string): Promise<boolean>;
}

/** The posts of those who may write, with one question to the forge for each author. */
export async function fromWriters<T extends Post>(forge: Forge, posts: T[]): Promise<T[]> {
  const writers: string[] = [];
  for (const author of new Set(posts.map((post) => post.author)))
    if (await forge.mayWrite(author)) writers.push(author);
  return posts.filter(({ author }) => writers.includes(author));
}

async function forgeOf(directory: string, tokens: ForgeTokens): Promise<Forge> {
  const root = await repositoryRoot(directory);
  if (!root) throw new Refusal("--issue needs a git repository, whose remote has the issue.");
  const remote = await Remote.of(root);
  const forge = await findForge(await remote.url(), tokens);
  if (!forge)
    throw new Refusal(`--issue needs GitHub, Gitea or Forgejo, and the remote ${remote.name} is none of them.`);
  return forge;
}

function numberOf(typed: string, { url }: Forge): number {
  const [, repository = url, number = typed.replace("#", "")] = typed.match(/^(\w+:\/\/.*)\/issues\/(\d+)/) ?? [];
  const bare = (address: string): string => address.toLowerCase().replace(/^\w+:\/\/(www\.)?/, "");
  if (bare(repository) !== bare(url)) throw new Refusal(`That issue is not one of this repository's, ${url}.`);
  return Number(number);
}

async function vouchFor({ number, author, title }: Issue, text: string, { confirm }: Asking): Promise<string> {
  const warning = `Issue #${number} is by ${author}, who may not write to this repository. The agent would act on this:`;
  const shown = `${warning}\n${`${title}\n\n${text}`.replace(/^/gm, "  | ")}`;
  if (!confirm)
    throw new Refusal(
      `${shown}\nNobody is here to confirm that. Run it in a terminal, or give the task in your own words.`,
    );
  if (!(await confirm(shown))) throw new Refusal("Nothing was started.");
  return `Its author, ${author}, may not write to the repository, and you have confirmed its text.`;
}

/** Gives the request with the issue as it stands now. Later edits to the issue do not reach the loop. */
export async function takeUpIssue(directory: string, request: StartRequest, asking: Asking): Promise<StartRequest> {
  const forge = await forgeOf(directory, asking.tokens);
  const issue = await forge.issue(numberOf(request.flags.issue ?? "", forge));
  const { number, url, title } = issue;
  const comments = await fromWriters(forge, issue.comments);
  const quoted = comments.map(({ author, text }) => `Comment by ${author}:\n${shownOnPage(text)}`);
  const text = [shownOnPage(issue.text), ...quoted].filter(Boolean).join("\n\n");
  const bytes = Buffer.byteLength(text);
  if (bytes > MOST_BYTES)
    throw new Refusal(
      `Issue #${number} is ${Math.ceil(bytes / KB)} KB with its comments, and the limit is ${MOST_BYTES / KB} KB. Give the task in your own words.`,
    );
  const others = issue.comments.length - comments.length;
  const remarks = [
    `The task is ${url}, with ${plural(comments.length, "comment")}.`,
    others > 0 && `Left out: ${plural(others, "comment")} by people who may not write to the repository.`,
    !issue.isOpen && "That issue is closed.",
    !(await forge.mayWrite(issue.author)) && (await vouchFor(issue, text, asking)),
  ];
  const readIssue: ReadIssue = { number, url, title, text };
  const flags = { ...request.flags, issue: `${number}`, readIssue };
  return { ...request, flags, remarks: [...request.remarks, ...remarks.filter((remark) => remark !== false)] };
}
