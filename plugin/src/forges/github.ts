// GitHub, through its REST API, and through GraphQL for what that lacks: drafts and resolved discussions.
import { Declined, ifDeclined } from "./answers.ts";
import type { Forge, Pull, PullText } from "./forge.ts";
import type { Gh } from "./gh.ts";
import { gitCredentials } from "./git-credentials.ts";
import { checksOnGitHub } from "./github-checks.ts";
import {
  type FoundRemark,
  markedTitle,
  type PostData,
  type PullData,
  pullOf,
  readIssue,
  readRepository,
  remarksOf,
} from "./posts.ts";
import { pageOf, type RemoteAddress } from "./remote.ts";

interface Repository {
  archived: boolean;
  has_pull_requests?: boolean;
  permissions?: { push: boolean };
  owner: { login: string };
}

interface Review extends PostData {
  state: string;
}

interface LineComment extends PostData {
  node_id: string;
  pull_request_review_id: number | null;
  in_reply_to_id?: number;
  path: string;
  /** Absent once the line has changed. */
  line?: number | null;
  side?: "LEFT" | "RIGHT";
  diff_hunk: string;
}

interface Threads {
  nodes: Array<{ isResolved: boolean; comments: { nodes: Array<{ id: string }> } }>;
  pageInfo: { hasNextPage: boolean; endCursor: string };
}

const THREADS = `query ($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) { reviewThreads(first: 100, after: $after) {
    nodes { isResolved comments(first: 1) { nodes { id } } }
    pageInfo { hasNextPage endCursor }
  } } }
}`;

const draftMutation = (isDraft: boolean): string => `mutation ($id: ID!) {
  ${isDraft ? "convertPullRequestToDraft" : "markPullRequestReadyForReview"}(input: { pullRequestId: $id }) { clientMutationId }
}`;

export function github(gh: Gh, remote: RemoteAddress): Forge {
  const { owner, name } = remote;
  const repo = `repos/${owner}/${name}`;

  const comments = (number: number): Promise<PostData[]> => gh.list(`${repo}/issues/${number}/comments`);

  /** The resolved discussions, each as the `node_id` of its first comment. */
  async function resolvedThreads(number: number, after?: string): Promise<Array<string | undefined>> {
    type Data = { repository: { pullRequest: { reviewThreads: Threads } } };
    const { repository } = await gh.graphql<Data>(THREADS, { owner, name, number, after });
    const { nodes, pageInfo } = repository.pullRequest.reviewThreads;
    const resolved = nodes.filter(({ isResolved }) => isResolved).map(({ comments }) => comments.nodes[0]?.id);
    return pageInfo.hasNextPage ? [...resolved, ...(await resolvedThreads(number, pageInfo.endCursor))] : resolved;
  }

  async function onLines(number: number, submitted: Review[]): Promise<FoundRemark[]> {
    // Each such comment belongs to a review, so most polls end here.
    if (submitted.length === 0) return [];
    const listed = await gh.list<LineComment>(`${repo}/pulls/${number}/comments`);
    const all = listed.filter((comment) => submitted.some(({ id }) => id === comment.pull_request_review_id));
    const firsts = all.length > 0 ? await resolvedThreads(number) : [];
    const threadOf = ({ id, in_reply_to_id }: LineComment): string => String(in_reply_to_id ?? id);
    const resolved = new Set(all.filter(({ node_id }) => firsts.includes(node_id)).map(threadOf));
    return all.map((data) => {
      const line = (data.side !== "LEFT" && data.line) || undefined;
      const place = { path: data.path, line, hunk: data.diff_hunk, thread: threadOf(data) };
      return { kind: "line", data, place, isSettled: resolved.has(place.thread) };
    });
  }

  const fields = (text: PullText, isMarked: boolean): object => ({
    title: markedTitle({ ...text, isDraft: isMarked }),
    body: text.text,
  });

  async function openPull(head: string, base: string, text: PullText): Promise<Pull> {
    const open = (draft: boolean): Promise<PullData> =>
      gh.send("POST", `${repo}/pulls`, { head, base, draft, ...fields(text, text.isDraft && !draft) });
    try {
      return pullOf(await open(text.isDraft));
    } catch (error) {
      const hasNoDrafts = text.isDraft && error instanceof Declined && /draft/i.test(error.message);
      if (!hasNoDrafts) throw error;
      return pullOf(await open(false));
    }
  }

  async function editPull({ number }: Pull, text: PullText): Promise<Pull> {
    const path = `${repo}/pulls/${number}`;
    const { draft = false, node_id } = await gh.get<PullData & { node_id: string }>(path);
    let isMarked = false;
    if (draft !== text.isDraft) {
      const change = gh.graphql(draftMutation(text.isDraft), { id: node_id });
      // Where the repository or the token can't make a draft, the title says that it is one.
      isMarked = !(await (text.isDraft ? change.catch(ifDeclined()) : change));
    }
    return pullOf(await gh.send("PATCH", path, fields(text, isMarked)));
  }

  return {
    name: "GitHub",
    url: pageOf(remote),
    gitCredentials: async () => gitCredentials(remote, await gh.token()),
    async access() {
      const found = await readRepository<Repository>(gh, repo);
      const user = await gh.get<{ login: string }>("user").catch(ifDeclined(403));
      return {
        user: user?.login,
        // GitHub does not say what a workflow's token may do. Only a push tells.
        mayWrite: !user || found.permissions?.push === true,
        takesPulls: !found.archived && found.has_pull_requests !== false,
      };
    },
    async mayWrite(user) {
      if (!/^[\w-]+(\[bot\])?$/.test(user)) return false;
      const path = `${repo}/collaborators/${encodeURIComponent(user)}/permission`;
      // A maintainer is given as "write". A token whose own user may not write is not told.
      const found = await gh.get<{ permission: string }>(path).catch(ifDeclined(403, 404));
      return found?.permission === "admin" || found?.permission === "write";
    },
    issue: (number) => readIssue(gh, repo, number, () => comments(number)),
    async findPull(branch) {
      // The filter needs the owner's present name, which the remote lacks after a transfer.
      const head = encodeURIComponent(`${(await gh.get<Repository>(repo)).owner.login}:${branch}`);
      type Side = { ref: string; repo: { id: number } | null };
      const pulls = await gh.list<PullData & { head: Side; base: Side }>(`${repo}/pulls?state=all&head=${head}`);
      const found = pulls.find(({ head, base }) => head.ref === branch && head.repo?.id === base.repo?.id);
      return found && pullOf(found);
    },
    pull: async (number) => pullOf(await gh.get(`${repo}/pulls/${number}`)),
    openPull,
    editPull,
    checks: (commit) => checksOnGitHub(gh, repo, commit),
    async remarks({ number }) {
      const reviews = (await gh.list<Review>(`${repo}/pulls/${number}/reviews`)).filter(
        ({ state }) => state !== "PENDING",
      );
      return remarksOf([
        ...(await comments(number)).map((data): FoundRemark => ({ kind: "comment", data, isSettled: false })),
        ...reviews.map(
          (data): FoundRemark => ({ kind: "review", data, isSettled: ["APPROVED", "DISMISSED"].includes(data.state) }),
        ),
        ...(await onLines(number, reviews)),
      ]);
    },
    async comment({ number }, body, answering) {
      const thread = answering?.place?.thread;
      // GitHub declines a reply if the discussion is gone, or the token's user is still writing a review.
      const path = `${repo}/pulls/${number}/comments/${thread}/replies`;
      const reply = thread && (await gh.request("POST", path, { body }).catch(ifDeclined(404, 422)));
      if (!reply) await gh.request("POST", `${repo}/issues/${number}/comments`, { body });
    },
  };
}
