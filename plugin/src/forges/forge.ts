// What a loop needs of GitHub, Gitea and Forgejo. An adapter only translates: it gives every post, and leaves it to
// its caller whose words count.

export interface Post {
  /** The same at each reading, and unlike that of any other post on the issue or the pull request. */
  id: string;
  author: string;
  text: string;
}

export interface Issue extends Omit<Post, "id"> {
  number: number;
  url: string;
  title: string;
  isOpen: boolean;
  comments: Post[];
}

/** A comment on a pull request, the text of a submitted review, or a review's comment on a line. */
export interface Remark extends Post {
  url: string;
  /** For a comment on a line. All those of one discussion have the same `thread`. */
  place?: { path: string; line?: number; hunk: string; thread: string };
  /** It is the text of an approval or of a dismissed review, or its discussion is marked as resolved. */
  isSettled: boolean;
}

export interface CiCheck {
  name: string;
  /** One that was skipped or is neutral has passed. One that was cancelled or timed out has failed. */
  state: "pending" | "passed" | "failed";
  url?: string;
  /** Its log as plain text, where the forge has one, and otherwise what the check says of itself. */
  log(): Promise<string>;
}

export interface PullText {
  /** Without the mark by which a forge knows a draft. */
  title: string;
  text: string;
  isDraft: boolean;
}

export interface Pull extends PullText {
  number: number;
  url: string;
  author: string;
  state: "open" | "closed" | "merged";
  /** The commit that its branch ends in. */
  head: string;
}

export interface Access {
  /** Absent for a token that belongs to no user, such as a workflow's. */
  user?: string;
  mayWrite: boolean;
  takesPulls: boolean;
}

/** One repository. Each list is whole, however many pages it has, and oldest first. */
export interface Forge {
  name: "GitHub" | "Gitea" | "Forgejo";
  /** The repository's page. */
  url: string;
  /** Variables with which git signs in to this repository's host, and to no other. */
  gitCredentials(): Promise<NodeJS.ProcessEnv>;
  access(): Promise<Access>;
  /** By the person's permission on the repository. It is false for one whom the forge does not know. */
  mayWrite(user: string): Promise<boolean>;
  /** Refuses a number that is no issue's, or is a pull request's. */
  issue(number: number): Promise<Issue>;
  /** The newest one from this branch of this repository, open or not. */
  findPull(branch: string): Promise<Pull | undefined>;
  pull(number: number): Promise<Pull>;
  openPull(branch: string, base: string, text: PullText): Promise<Pull>;
  editPull(pull: Pull, text: PullText): Promise<Pull>;
  /** The latest run of each check and status of this commit. */
  checks(commit: string): Promise<CiCheck[]>;
  remarks(pull: Pull): Promise<Remark[]>;
  /** Answers in the remark's discussion where it has one, and otherwise comments on the pull request. */
  comment(pull: Pull, text: string, answering?: Remark): Promise<void>;
}

/** The forge is out of reach, broken or rate-limited, so the same request may work later. A write may have happened. */
export class ForgeOutage extends Error {
  /** When the forge said to try again. */
  readonly retryAt?: number;

  constructor(message: string, retryAt?: number) {
    super(message);
    this.retryAt = retryAt;
  }
}
