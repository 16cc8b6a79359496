import type { Review } from "../protocol/review.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { AuthoredTests } from "./checks/spec.ts";
import type { Reading } from "./measure/values.ts";
import type { CheckResult, Finding, Grade, Objection, Strength } from "./results.ts";

export interface Reviewing {
  model?: string;
  timeoutMs: number;
  /** Set for the review of a whole plan. Without it, the reviewer judges one task's work against that task. */
  goal?: string;
}

/** What a proof may use. The runtime supplies it, so a proof's own module loads nothing heavy. */
export interface Place {
  directory: string;
  /** The loop's private folder. */
  folder: string;
  /** Aborts when the loop stops. */
  signal: AbortSignal;
  /** The worklist's items in hand. */
  items: string[];
  workspace: Workspace;
  /** The snapshot that the work began on. This and `checkpoint` give nothing where there are no checkpoints. */
  origin(): Promise<string | undefined>;
  /** In a round, `origin` is the files without its work, and so has all that others have changed since it began. */
  isInRound: boolean;
  /** Whether somebody else has changed files since the work began. */
  othersHaveChanged(): boolean;
  /** Gives a snapshot of the files that is kept as long as the loop is. */
  checkpoint(): Promise<string | undefined>;
  /** Whether the agent could run this command without the user being asked. */
  mayRunUnasked(command: string): Promise<boolean>;
  /** Tells whoever watches what is being run. */
  show(doing: string): void;
  /** Puts a text where the agent can read it unasked, and gives the path. With none, it removes the last. */
  leaveLog(text?: string): string;
  /** Has a read-only agent look at the work so far, and gives its verdict. */
  askReviewer(request: Reviewing): Promise<Review>;
}

/** What a proof makes of the work. Those of several proofs are joined list by list. */
export interface Judgement {
  /** Each refuses the claim. */
  objections: Objection[];
  /** Each refuses one claim, so that the agent thinks again. */
  challenges: Objection[];
  /** Changes that the agent has to answer for. */
  findings: Finding[];
  /** Why the proof could not tell, so that a person has to. */
  holds: string[];
  /** What the plugin saw. */
  facts: string[];
  /** The best one counts. */
  grades: Grade[];
  strengths: Strength[];
  /** The test files that are new, changed or gone. */
  changedTests: string[];
  checks: CheckResult[];
  reviews: Review[];
  readings: Reading[];
  authored: AuthoredTests[];
  /** A plan that the agent has written, as it is read. */
  outline: string[];
  /** For the user. A warning that repeats is shown only once. */
  warnings: string[];
}

/** What the user should hear of a baseline. */
export interface BaselineNews {
  checks?: CheckResult[];
  warnings?: string[];
}

/** `Spec` is what the user asked for, `Base` how things stood before the work, and `Seen` how they stand now. */
export interface Proof<Spec, Base, Seen> {
  /** For the start notice. */
  demand?(spec: Spec): string;
  /** What the prompts may say of it, where that is not the spec. */
  brief?(spec: Spec, base: Base | undefined): unknown;
  /** It spends the budget, so it is consulted only on a claim, and once all else holds. */
  costly?: true;
  /** It is observed only if those before it found no objection. */
  last?: true;
  /** Whether `baseline` has more to record. Nothing is recorded twice, as that would forgive earlier changes. */
  needsBaseline?(spec: Spec, base?: Base): boolean;
  baseline?(spec: Spec, earlier: Base | undefined, place: Place): Promise<{ base: Base } & BaselineNews>;
  /** A proof that the user added in the last turn has no `base`. */
  observe(spec: Spec, base: Base | undefined, place: Place): Promise<Seen>;
  /** Pure. */
  judge(spec: Spec, base: Base | undefined, seen: Seen): Partial<Judgement>;
}
