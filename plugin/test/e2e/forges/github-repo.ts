// A repository of the stand-in for GitHub: a bare git repository, and what people have posted about it.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import type { Repo, Review, SeenPull, Status, User } from "./rig.ts";

const ROLES = { owner: "admin", loop: "write", colleague: "write", reader: "read" };
const REVIEW_STATES = {
  COMMENT: "COMMENTED",
  APPROVE: "APPROVED",
  REQUEST_CHANGES: "CHANGES_REQUESTED",
  PENDING: "PENDING",
};

export interface CheckRun {
  name: string;
  /** Absent while it runs. */
  conclusion?: "success" | "failure" | "neutral" | "cancelled" | "skipped" | "timed_out" | "action_required";
  summary?: string;
  /** Makes it a job of this workflow of Actions, in a run of its own. */
  workflow?: number;
  log?: string;
}

export class GitHubRepo implements Repo {
  readonly fullName: string;
  readonly url: string;
  readonly cloneUrl: string;
  readonly directory: string;
  allowsDrafts = true;
  isArchived = false;
  /** Issues and pull requests. One with a `branch` is a pull request. */
  readonly topics = [];
  readonly posts = { comments: [], reviews: [], lines: [], statuses: [], checkRuns: [] };
  readonly #env: Record<string, string>;
  #seconds = 0;

  constructor(site: string, folder: string, fullName: string, env: Record<string, string>) {
    this.fullName = fullName;
    this.url = `${site}/${fullName}`;
    this.cloneUrl = `${this.url}.git`;
    this.directory = join(folder, `${fullName}.git`);
    this.#env = env;
    this.#git(["init", "--bare", "--initial-branch=main"]);
  }

  #git(args: string[], input?: string): string {
    const env = { ...this.#env, GIT_DIR: this.directory };
    return execFileSync("git", args, { env, input, encoding: "utf8", stdio: "pipe" }).trimEnd();
  }

  /** Empty if there is no such branch. */
  headOf(branch: string): string {
    return this.#git(["for-each-ref", "--format=%(objectname)", `refs/heads/${branch}`]);
  }

  /** A pull request stops following its branch when it is closed. */
  headOfPull(pull): string {
    return pull.lastHead ?? this.headOf(pull.branch);
  }

  roleOf(user: string): string | undefined {
    return user === "workflow" ? "write" : ROLES[user];
  }

  /** Each kind has ids of its own, as on GitHub, so two posts can have the same. */
  add(kind: keyof GitHubRepo["posts"], fields: object) {
    const at = new Date(Date.UTC(2026, 0, 1, 0, 0, ++this.#seconds)).toISOString();
    const post = { id: this.posts[kind].length + 1, at, ...fields };
    this.posts[kind].push(post);
    return post;
  }

  addTopic(fields: object) {
    this.topics.push({ number: this.topics.length + 1, state: "open", ...fields });
    return this.topics.at(-1);
  }

  fileIn(number: number, path: string): string {
    return this.#git(["show", `${this.headOfPull(this.topics[number - 1])}:${path}`]);
  }

  async commit(by: User, branch: string, files: Record<string, string>) {
    const data = (text: string) => `data ${Buffer.byteLength(text)}\n${text}`;
    const parent = this.headOf(branch) || this.headOf("main");
    const script = [
      `commit refs/heads/${branch}`,
      `committer ${by} <${by}@example.com> now`,
      data("Change files"),
      ...(parent ? [`from ${parent}`] : []),
      ...Object.entries(files).map(([path, text]) => `M 100644 inline ${path}\n${data(text)}`),
    ];
    this.#git(["fast-import", "--date-format=now"], `${script.join("\n")}\n`);
    return this.headOf(branch);
  }

  async openIssue(author: User, title: string, text: string) {
    return this.addTopic({ author, title, text }).number;
  }

  async openPullFromFork(author: User, branch: string) {
    this.addTopic({ author, title: "From a fork", branch, base: "main", fork: author, lastHead: this.headOf("main") });
  }

  async comment(author: User, number: number, text: string) {
    this.add("comments", { number, author, text });
  }

  async review(author: User, number: number, { text = "", verdict = "COMMENT", lines = [] }: Review) {
    const { id } = this.add("reviews", { number, author, text, state: REVIEW_STATES[verdict] });
    for (const line of lines)
      this.add("lines", { ...line, number, author, review: id, file: this.fileIn(number, line.path) });
  }

  async resolve(number: number, text: string) {
    const { id, first = id } = this.posts.lines.find((line) => line.number === number && line.text === text);
    this.posts.lines[first - 1].isResolved = true;
  }

  async dismiss(number: number, text: string) {
    this.posts.reviews.find((review) => review.number === number && review.text === text).state = "DISMISSED";
  }

  async setStatus(commit: string, status: Status) {
    this.add("statuses", { commit, ...status });
  }

  async addCheckRun(commit: string, run: CheckRun) {
    this.add("checkRuns", { commit, ...run });
  }

  async close(number: number) {
    const topic = this.topics[number - 1];
    Object.assign(topic, { state: "closed", lastHead: topic.branch && this.headOfPull(topic) });
  }

  /** It leaves the base branch as it is. */
  async merge(number: number) {
    await this.close(number);
    this.topics[number - 1].state = "merged";
  }

  async archive() {
    this.isArchived = true;
  }

  async pulls(): Promise<SeenPull[]> {
    return this.topics
      .filter(({ branch }) => branch)
      .map((pull) => {
        const { number, author, title, text, isDraft = false, state, branch, base } = pull;
        return { number, author, title, text, isDraft, state, branch, base, head: this.headOfPull(pull) };
      });
  }

  async comments(number: number) {
    return [...this.posts.comments, ...this.posts.lines]
      .filter((post) => post.number === number)
      .map(({ author, text, path, line }) => ({ author, text, ...(path && { path, line }) }));
  }
}
