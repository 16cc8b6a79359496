// Repositories, issues, comments and pull requests, which Gitea's API shapes as GitHub's does.
import { Refusal } from "../basics/refusal.ts";
import { plainText } from "../system/terminal.ts";
import { ifDeclined } from "./answers.ts";
import type { Issue, Post, Pull, PullText, Remark } from "./forge.ts";

interface Authored {
  user: { login: string } | null;
  /** Gitea has this for what was migrated from another forge, where `user` may be whoever migrated it. */
  original_author?: string;
  body?: string | null;
  html_url: string;
}

export interface PostData extends Authored {
  id: number;
  created_at?: string;
  submitted_at?: string;
}

interface IssueData extends Authored {
  number: number;
  title: string;
  state: string;
  pull_request?: object | null;
}

export interface PullData extends IssueData {
  draft?: boolean;
  merged_at: string | null;
  head: { sha: string };
}

interface Reader {
  get<T>(path: string): Promise<T>;
}

/** No login has a space, so nobody's permission applies to a migrated post. */
function authorOf({ user, original_author }: Authored): string {
  return original_author ? `${original_author} (migrated)` : (user?.login ?? "ghost");
}

/** GitHub numbers each `kind` of post on its own. */
function postOf(kind: string, data: PostData): Post {
  return { id: `${kind}-${data.id}`, author: authorOf(data), text: data.body ?? "" };
}

const nameOf = (repo: string): string => repo.replace("repos/", "");

/** `repo` is its path in the API. */
export async function readRepository<T>(api: Reader, repo: string): Promise<T> {
  const data = await api.get<T>(repo).catch(ifDeclined(404));
  if (!data) throw new Refusal(`There is no repository ${nameOf(repo)}, or the token may not read it.`);
  return data;
}

export async function readIssue(
  api: Reader,
  repo: string,
  number: number,
  comments: () => Promise<PostData[]>,
): Promise<Issue> {
  const data = await api.get<IssueData>(`${repo}/issues/${number}`).catch(ifDeclined(404, 410));
  if (!data) throw new Refusal(`${nameOf(repo)} has no issue ${number}, or the token may not read it.`);
  if (data.pull_request) throw new Refusal(`Number ${number} of ${nameOf(repo)} is a pull request, not an issue.`);
  return {
    number,
    url: data.html_url,
    title: data.title,
    author: authorOf(data),
    text: data.body ?? "",
    isOpen: data.state === "open",
    comments: (await comments()).map((comment) => postOf("comment", comment)),
  };
}

export type FoundRemark = Pick<Remark, "place" | "isSettled"> & { kind: "comment" | "review" | "line"; data: PostData };

/** Oldest first, and without those that have no text, as most reviews have none. */
export function remarksOf(found: FoundRemark[]): Remark[] {
  const timeOf = ({ data }: FoundRemark): number => Date.parse(data.submitted_at ?? data.created_at ?? "");
  return found
    .filter(({ data }) => data.body?.trim())
    .sort((one, other) => timeOf(one) - timeOf(other) || one.data.id - other.data.id)
    .map(({ kind, data, ...rest }) => ({ ...postOf(kind, data), url: data.html_url, ...rest }));
}

/** How Gitea knows a draft, and how people do in a GitHub repository that has none. */
const DRAFT_MARK = /^(?:(?:WIP:|\[WIP\])\s*)+/i;

export function markedTitle({ title, isDraft }: PullText): string {
  return `${isDraft ? "WIP: " : ""}${title.replace(DRAFT_MARK, "")}`;
}

export function pullOf(data: PullData): Pull {
  return {
    number: data.number,
    url: data.html_url,
    author: authorOf(data),
    title: data.title.replace(DRAFT_MARK, ""),
    text: data.body ?? "",
    isDraft: data.draft === true || DRAFT_MARK.test(data.title),
    state: data.merged_at ? "merged" : data.state === "open" ? "open" : "closed",
    head: data.head.sha,
  };
}

/** A job's log, without its colours and the time before each line. */
export function plainLog(log: string): string {
  return plainText(log).replace(/^\uFEFF?\d{4}-\d\d-\d\dT[\d:.]+Z ?/gm, "");
}
