// Gitea and Forgejo, through their REST API.
import { ifDeclined } from "./answers.ts";
import type { CiCheck, Forge } from "./forge.ts";
import { gitCredentials } from "./git-credentials.ts";
import { GiteaApi, type GiteaKind } from "./gitea-api.ts";
import { mayWriteOnGitea } from "./gitea-writers.ts";
import {
  type FoundRemark,
  markedTitle,
  type PostData,
  type PullData,
  plainLog,
  pullOf,
  readIssue,
  readRepository,
  remarksOf,
} from "./posts.ts";
import { pageOf, type RemoteAddress } from "./remote.ts";
import type { ForgeTokens } from "./tokens.ts";

interface Repository {
  archived: boolean;
  mirror: boolean;
  has_pull_requests: boolean;
  permissions?: { push: boolean };
}

interface ListedPull extends PullData {
  /** `label` is the branch's name even after the branch is deleted, and `ref` is not. */
  head: { sha: string; label: string; repo_id: number };
  base: { repo_id: number };
}

interface Review extends PostData {
  state: string;
  dismissed: boolean;
  comments_count: number;
}

interface LineComment extends PostData {
  path: string;
  /** The line in the new file, or else 0. */
  position: number;
  /** The line in the old file, or else 0. */
  original_position: number;
  diff_hunk: string;
  resolver: object | null;
}

interface Status {
  id: number;
  context: string;
  status: string;
  description: string;
  target_url: string;
}

const STATES: Record<string, CiCheck["state"]> = {
  pending: "pending",
  success: "passed",
  skipped: "passed",
  warning: "passed",
};

/** Gitea has no threads, and shows the comments on one line together. A line of the old file is negative. */
const threadOf = ({ position, original_position, path }: LineComment): string =>
  `${position || -original_position}:${path}`;

export function gitea(kind: GiteaKind, remote: RemoteAddress, tokens: ForgeTokens, signal?: AbortSignal): Forge {
  const api = new GiteaApi(kind, remote, tokens, signal);
  const repo = `repos/${remote.owner}/${remote.name}`;
  const url = pageOf(remote);

  /** This list has no pages. */
  const comments = (number: number): Promise<PostData[]> => api.get(`${repo}/issues/${number}/comments`);
  const reviews = (number: number): Promise<Review[]> => api.list(`${repo}/pulls/${number}/reviews`);

  async function onLines(number: number, review: Review): Promise<FoundRemark[]> {
    if (review.comments_count === 0) return [];
    const all = await api.get<LineComment[]>(`${repo}/pulls/${number}/reviews/${review.id}/comments`);
    // The mark is on a discussion's first comment. It does not settle what a later review says of the same line.
    const resolved = new Set(all.filter(({ resolver }) => resolver).map(threadOf));
    return all.map((data) => ({
      kind: "line",
      data,
      place: { path: data.path, line: data.position || undefined, hunk: data.diff_hunk, thread: threadOf(data) },
      isSettled: resolved.has(threadOf(data)),
    }));
  }

  /** The log of a job of the forge's own Actions. Any CI may have set the link, so only numbers are taken from it. */
  async function jobLog(link: string): Promise<string | undefined> {
    const [job] = link.match(/\/actions\/runs\/\d+\/jobs\/\d+$/) ?? [];
    if (!job || link.toLowerCase() !== `${url}${job}`.toLowerCase()) return undefined;
    // The link counts runs within the repository, and the API does not, so the job has to be looked for.
    const isLinked = ({ html_url }: { id: number; html_url: string }): boolean => html_url.endsWith(job);
    const found = await api.find(`${repo}/actions/jobs?status=failure`, isLinked, "jobs").catch(ifDeclined());
    const log = found && (await api.request("GET", `${repo}/actions/jobs/${found.id}/logs`).catch(ifDeclined()));
    return log?.body ?? api.publicFile(`${remote.owner}/${remote.name}${job}/logs`);
  }

  function checkOf({ context, status, description, target_url }: Status): CiCheck {
    const link = target_url && URL.canParse(target_url, url) ? new URL(target_url, url).href : undefined;
    return {
      name: context,
      state: STATES[status] ?? "failed",
      url: link,
      log: async () => plainLog((link && (await jobLog(link))) || description),
    };
  }

  return {
    name: kind,
    url,
    gitCredentials: async () => gitCredentials(remote, api.token),
    async access() {
      const found = await readRepository<Repository>(api, repo);
      const user = await api.get<{ id: number; login: string }>("user");
      return {
        // A workflow's token has a made-up user.
        user: user.id > 0 ? user.login : undefined,
        mayWrite: found.permissions?.push === true,
        takesPulls: found.has_pull_requests && !found.archived && !found.mirror,
      };
    },
    mayWrite: (user) => mayWriteOnGitea(api, remote, user),
    issue: (number) => readIssue(api, repo, number, () => comments(number)),
    async findPull(branch) {
      const isFromBranch = ({ head, base }: ListedPull): boolean =>
        head.label === branch && head.repo_id === base.repo_id;
      // The list has no filter for this, and starts with the newest.
      const found = await api.find(`${repo}/pulls?state=all`, isFromBranch);
      return found && pullOf(found);
    },
    pull: async (number) => pullOf(await api.get(`${repo}/pulls/${number}`)),
    openPull: async (head, base, text) =>
      pullOf(await api.send("POST", `${repo}/pulls`, { head, base, title: markedTitle(text), body: text.text })),
    editPull: async ({ number }, text) =>
      pullOf(await api.send("PATCH", `${repo}/pulls/${number}`, { title: markedTitle(text), body: text.text })),
    async checks(commit) {
      const statuses = await api.list<Status>(`${repo}/commits/${commit}/status`, "statuses");
      return statuses.sort((one, other) => one.id - other.id).map(checkOf);
    },
    async remarks({ number }) {
      const found = (await comments(number)).map((data): FoundRemark => ({ kind: "comment", data, isSettled: false }));
      for (const data of await reviews(number)) {
        if (data.state === "PENDING") continue;
        found.push({ kind: "review", data, isSettled: data.state === "APPROVED" || data.dismissed });
        found.push(...(await onLines(number, data)));
      }
      return remarksOf(found);
    },
    async comment({ number }, body, answering) {
      const place = answering?.place;
      // An answer on a line is a review, and would publish one that the token's user is still writing.
      if (place && !(await reviews(number)).some(({ state }) => state === "PENDING")) {
        const line = Number.parseInt(place.thread, 10);
        const comment = { path: place.path, body, ...(line < 0 ? { old_position: -line } : { new_position: line }) };
        await api.request("POST", `${repo}/pulls/${number}/reviews`, { event: "COMMENT", comments: [comment] });
      } else {
        await api.request("POST", `${repo}/issues/${number}/comments`, { body });
      }
    },
  };
}
