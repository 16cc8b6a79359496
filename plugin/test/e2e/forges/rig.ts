// What a test can do on either forge, in the place of the people there.

/** `owner` owns each repository. `loop` and `colleague` may write to it, `reader` may read it, `stranger` is nobody. */
export const USERS = ["owner", "loop", "colleague", "reader", "stranger"] as const;
export type User = (typeof USERS)[number];

export interface Rig {
  tokens: Record<User, string>;
  /** The variables with which the product is signed in as `loop`. */
  env: Record<string, string>;
  /** A public repository with a README.md and these files on `main`. */
  createRepo(files?: Record<string, string>): Promise<Repo>;
  stop(): Promise<void>;
}

export interface SeenPull {
  number: number;
  author: string;
  /** As people see it: Gitea's has "WIP: " before a draft's. */
  title: string;
  text: string;
  isDraft: boolean;
  state: "open" | "closed" | "merged";
  branch: string;
  base: string;
  head: string;
}

export interface SeenComment {
  author: string;
  text: string;
  /** For one on a line. */
  path?: string;
  line?: number;
}

export interface Review {
  text?: string;
  /** COMMENT by default. */
  verdict?: "COMMENT" | "APPROVE" | "REQUEST_CHANGES" | "PENDING";
  lines?: Array<{ path: string; line: number; text: string }>;
}

export interface Status {
  name: string;
  state: "pending" | "success" | "failure" | "error";
  description?: string;
  url?: string;
}

export interface Repo {
  /** As `owner/repo-1`. */
  fullName: string;
  /** Anyone may fetch from it, and a push needs a token. */
  cloneUrl: string;
  /** Commits files to a branch, which starts from `main` if it is new. Gives the commit. */
  commit(by: User, branch: string, files: Record<string, string>): Promise<string>;
  /** Gives its number. */
  openIssue(by: User, title: string, text: string): Promise<number>;
  /** On an issue or a pull request. */
  comment(by: User, number: number, text: string): Promise<void>;
  review(by: User, number: number, review: Review): Promise<void>;
  /** Marks the discussion that has a comment with this text as resolved. */
  resolve(number: number, text: string): Promise<void>;
  /** Dismisses the review with this text. */
  dismiss(number: number, text: string): Promise<void>;
  setStatus(commit: string, status: Status): Promise<void>;
  /** An issue or a pull request. */
  close(number: number): Promise<void>;
  merge(number: number): Promise<void>;
  archive(): Promise<void>;
  openPullFromFork(by: User, branch: string): Promise<void>;
  /** Oldest first. */
  pulls(): Promise<SeenPull[]>;
  /** Those on the whole of a pull request, and then those on its lines. */
  comments(number: number): Promise<SeenComment[]>;
}
