// What the stand-in for GitHub answers, by each operation's id. The description supplies the fields left out here.
import type { GitHubRepo } from "./github-repo.ts";
import { USERS } from "./rig.ts";

export interface Reply {
  status?: number;
  headers?: Record<string, string>;
  body?: unknown;
  /** A list to be cut into pages, and the field that holds it where an object wraps it. */
  items?: unknown[];
  key?: string;
}

export const LOG_HOST = "storage.localhost";

export const failure = (status: number, message: string): Reply => ({ status, body: { message } });
const NOT_FOUND = failure(404, "Not Found");
const invalid = (message: string): Reply => ({
  status: 422,
  body: { message: "Validation Failed", errors: [{ resource: "PullRequest", code: "custom", message }] },
});

const writes = (repo: GitHubRepo, user: string) => ["admin", "write"].includes(repo.roleOf(user));
const postData = ({ author, text }) => ({
  user: { login: author === "workflow" ? "github-actions[bot]" : author },
  body: text,
});
const pageOf = (repo: GitHubRepo, number: number) =>
  `${repo.url}/${repo.topics[number - 1].branch ? "pull" : "issues"}/${number}`;

const topicData = (repo: GitHubRepo, topic) => ({
  ...postData(topic),
  body: topic.text || null,
  number: topic.number,
  node_id: `${repo.fullName}#${topic.number}`,
  title: topic.title,
  state: topic.state === "open" ? "open" : "closed",
  html_url: pageOf(repo, topic.number),
});

const pullData = (repo: GitHubRepo, pull) => ({
  ...topicData(repo, pull),
  draft: pull.isDraft,
  merged_at: pull.state === "merged" ? new Date(0).toISOString() : null,
  head: { ref: pull.branch, sha: repo.headOfPull(pull), repo: { id: pull.fork ? 2 : 1 } },
  base: { ref: pull.base, repo: { id: 1 } },
});

const commentData = (repo: GitHubRepo, post, anchor = "issuecomment-") => ({
  ...postData(post),
  id: post.id,
  created_at: post.at,
  html_url: `${pageOf(repo, post.number)}#${anchor}${post.id}`,
});

function reviewData(repo: GitHubRepo, review) {
  const { created_at, ...data } = commentData(repo, review, "pullrequestreview-");
  return { ...data, state: review.state, submitted_at: review.state === "PENDING" ? undefined : created_at };
}

function lineData(repo: GitHubRepo, comment) {
  const added = comment.file.split("\n").map((line) => `+${line}`);
  return {
    ...commentData(repo, comment, "discussion_r"),
    node_id: `line-${comment.id}`,
    pull_request_review_id: comment.review,
    in_reply_to_id: comment.first,
    path: comment.path,
    side: "RIGHT",
    line: repo.fileIn(comment.number, comment.path) === comment.file ? comment.line : undefined,
    original_line: comment.line,
    diff_hunk: [`@@ -0,0 +1,${added.length} @@`, ...added.slice(0, comment.line)].join("\n"),
  };
}

const checkRunData = (repo: GitHubRepo, { id, name, conclusion, summary, workflow }) => ({
  id,
  name,
  status: conclusion ? "completed" : "in_progress",
  conclusion,
  html_url: `${repo.url}/runs/${id}`,
  output: { summary },
  app: { slug: workflow ? "github-actions" : "other-ci" },
  check_suite: { id: 1000 + id },
});

const on = (posts, number: number) => posts.filter((post) => post.number === number);
const of = (posts, commit: string) => posts.filter((post) => post.commit === commit).reverse();
const isHidden = (review, user: string) => review.state === "PENDING" && review.author !== user;

type Operation = (request: { repo: GitHubRepo; user: string; body } & Record<string, unknown>) => Reply;

export const OPERATIONS: Record<string, Operation> = {
  "users/get-authenticated": ({ user }) =>
    user === "workflow" ? failure(403, "Resource not accessible by integration") : { body: { login: user } },

  "repos/get": ({ repo, user }) => ({
    body: {
      owner: { login: "owner" },
      default_branch: "main",
      archived: repo.isArchived,
      has_pull_requests: true,
      // A workflow's token is told false, whatever it may do.
      permissions: { push: user !== "workflow" && writes(repo, user) },
    },
  }),

  "repos/get-collaborator-permission-level"({ repo, user, username }) {
    if (!writes(repo, user)) return failure(403, "Must have push access to view collaborator permission.");
    const login = username.toLowerCase();
    return USERS.includes(login) ? { body: { permission: repo.roleOf(login) ?? "read" } } : NOT_FOUND;
  },

  "issues/get"({ repo, issue_number }) {
    const topic = repo.topics[issue_number - 1];
    return topic ? { body: { ...topicData(repo, topic), pull_request: topic.branch && {} } } : NOT_FOUND;
  },

  "issues/list-comments": ({ repo, issue_number }) => ({
    items: on(repo.posts.comments, issue_number).map((comment) => commentData(repo, comment)),
  }),

  "issues/create-comment": ({ repo, user, issue_number, body }) => ({
    status: 201,
    body: commentData(repo, repo.add("comments", { number: issue_number, author: user, text: body.body })),
  }),

  "pulls/list": ({ repo, state = "open", head }) => ({
    items: repo.topics
      .filter(({ branch, fork = "owner" }) => branch && (!head || head === `${fork}:${branch}`))
      .map((pull) => pullData(repo, pull))
      .filter((pull) => [pull.state, "all"].includes(state))
      .reverse(),
  }),

  "pulls/get"({ repo, pull_number }) {
    const pull = repo.topics[pull_number - 1];
    return pull?.branch ? { body: pullData(repo, pull) } : NOT_FOUND;
  },

  "pulls/create"({ repo, user, body: { head, base, title, body, draft = false } }) {
    if (!repo.headOf(head) || !repo.headOf(base)) return invalid("There is no such branch");
    if (repo.headOf(head) === repo.headOf(base)) return invalid(`No commits between ${base} and ${head}`);
    if (draft && !repo.allowsDrafts) return invalid("Draft pull requests are not supported in this repository.");
    if (repo.topics.some(({ branch, fork, state }) => branch === head && !fork && state === "open")) {
      return invalid(`A pull request already exists for owner:${head}.`);
    }
    const pull = repo.addTopic({ author: user, title, text: body, isDraft: draft, branch: head, base });
    return { status: 201, body: pullData(repo, pull) };
  },

  "pulls/update"({ repo, pull_number, body: { title, body } }) {
    return { body: pullData(repo, Object.assign(repo.topics[pull_number - 1], { title, text: body })) };
  },

  "pulls/list-reviews": ({ repo, user, pull_number }) => ({
    items: on(repo.posts.reviews, pull_number)
      .filter((review) => !isHidden(review, user))
      .map((review) => reviewData(repo, review)),
  }),

  "pulls/list-review-comments": ({ repo, user, pull_number }) => ({
    items: on(repo.posts.lines, pull_number)
      .filter(({ review }) => !isHidden(repo.posts.reviews[review - 1], user))
      .map((comment) => lineData(repo, comment)),
  }),

  "pulls/create-reply-for-review-comment"({ repo, user: author, pull_number: number, comment_id, body }) {
    const first = on(repo.posts.lines, number).find(({ id, first }) => id === comment_id && !first);
    if (!first) return NOT_FOUND;
    if (on(repo.posts.reviews, number).some((review) => review.state === "PENDING" && review.author === author)) {
      return failure(422, "user_id can only have one pending review per pull request");
    }
    const review = repo.add("reviews", { number, author, text: "", state: "COMMENTED" }).id;
    const { path, line, file } = first;
    const reply = repo.add("lines", { number, author, text: body.body, review, first: first.id, path, line, file });
    return { status: 201, body: lineData(repo, reply) };
  },

  "repos/get-combined-status-for-ref": ({ repo, ref }) => ({
    key: "statuses",
    items: of(repo.posts.statuses, ref)
      .filter((status, _, all) => status === all.find(({ name }) => name === status.name))
      .map(({ id, name, state, description, url }) => ({ id, context: name, state, description, target_url: url })),
  }),

  "checks/list-for-ref": ({ repo, ref }) => ({
    key: "check_runs",
    items: of(repo.posts.checkRuns, ref).map((run) => checkRunData(repo, run)),
  }),

  "actions/list-workflow-runs-for-repo": ({ repo, head_sha }) => ({
    key: "workflow_runs",
    items: of(repo.posts.checkRuns, head_sha)
      .filter(({ workflow }) => workflow)
      .map(({ id, workflow }) => ({ check_suite_id: 1000 + id, workflow_id: workflow, event: "pull_request" })),
  }),

  "actions/download-job-logs-for-workflow-run"({ repo, job_id }) {
    if (!repo.posts.checkRuns[job_id - 1]?.log) return NOT_FOUND;
    return { status: 302, headers: { location: `http://${LOG_HOST}/${repo.fullName}/${job_id}?signature=secret` } };
  },
};

/** The root of the GraphQL API. The real schema checks each query and each result. */
export function graphqlRoot(repos: Map<string, GitHubRepo>, pageSize: number) {
  const setDraft =
    (isDraft: boolean) =>
    ({ input }) => {
      const [fullName, number] = input.pullRequestId.split("#");
      const repo = repos.get(fullName);
      if (isDraft && !repo.allowsDrafts) throw new Refused("Draft pull requests are not supported in this repository.");
      repo.topics[number - 1].isDraft = isDraft;
      return {};
    };
  const threads = (repo: GitHubRepo, number: number, { first, after }) => {
    const all = on(repo.posts.lines, number).filter((comment) => !comment.first);
    const start = Number(after ?? 0);
    const end = start + Math.min(first, pageSize);
    return {
      nodes: all
        .slice(start, end)
        .map(({ id, isResolved = false }) => ({ isResolved, comments: { nodes: [{ id: `line-${id}` }] } })),
      pageInfo: { hasNextPage: end < all.length, endCursor: String(end) },
    };
  };
  return {
    convertPullRequestToDraft: setDraft(true),
    markPullRequestReadyForReview: setDraft(false),
    repository: ({ owner, name }) => ({
      pullRequest: ({ number }) => ({ reviewThreads: (page) => threads(repos.get(`${owner}/${name}`), number, page) }),
    }),
  };
}

/** An error that GitHub itself would give in GraphQL. Any other is a fault of the query or of the stand-in. */
export class Refused extends Error {}
