/** Ceilings on a loop's totals. An absent one does not apply. */
export interface Limits {
  iterations?: number;
  durationMs?: number;
  tokens?: number;
  cost?: number;
}

/** What must hold before a claim of completion is believed. */
export interface Proof {
  verify: string[];
  verifyTimeoutMs: number;
  protect: string[];
  allowTestChanges: boolean;
  plan?: string;
  review: boolean;
  reviewModel?: string;
}

interface Common {
  /** The user's words: a task, message, objective or prompt. */
  text: string;
  limits: Limits;
  proof: Proof;
  fresh: boolean;
  /** The pause between the end of a turn and the next prompt. */
  delayMs: number;
  retryDelayMs: number;
  /** How long a prompt may take to become a turn. */
  promptTimeoutMs: number;
  onStop?: string;
  logging: boolean;
}

export interface GoalDefinition extends Common {
  kind: "goal";
  force: boolean;
  /** Turns without progress before the loop pauses; 0 for never. */
  stall: number;
}

export interface TimeboxDefinition extends Common {
  kind: "timebox";
}

export type DoneCondition =
  | { type: "marker"; value: string; where: "assistant-end" | "assistant-any" }
  | { type: "regex"; pattern: string; flags: string };

export interface RuleDefinition extends Common {
  kind: "rule";
  rule?: string;
  request?: string;
  doneWhen: DoneCondition[];
  cooldownMs: number;
  resumeOnMessage: boolean;
}

export type Timing =
  | { type: "interval"; everyMs: number }
  | { type: "self-paced"; minMs: number; maxMs: number }
  | { type: "calendar"; cron: string; label: string }
  /** The source alone sets the pace. */
  | { type: "none" };

export type Source =
  | { type: "watch"; path: string; fileEveryMs: number; folderEveryMs: number }
  | { type: "file"; path: string; onChange: boolean }
  | { type: "cmd"; command: string; onChange: boolean; timeoutMs: number }
  | { type: "each"; path: string; batch: number; tries: number };

/** An empty `text` stands for the maintenance prompt. */
export interface ScheduleDefinition extends Common {
  kind: "schedule";
  name: string;
  timing: Timing;
  source?: Source;
  steerHint: boolean;
  expiryMs: number;
  /** How many times running the agent may ask for `LOOP: now` or `LOOP: retry`. */
  maxRepeats: number;
  contentsMaxBytes: number;
  loopFileMaxBytes: number;
}

export type Definition = GoalDefinition | TimeboxDefinition | RuleDefinition | ScheduleDefinition;

/** A conversation has at most one of these at work. */
export function isIdleTriggered(definition: Definition): boolean {
  return definition.kind !== "schedule";
}

export function guardsTests(proof: Proof): boolean {
  return proof.verify.length > 0 && !proof.allowTestChanges;
}

/** What a proof asks for, without how it is gathered. */
export type Demands = Omit<Proof, "verifyTimeoutMs" | "reviewModel">;

export function sameProof(one: Demands, other: Demands): boolean {
  const keys = ["verify", "protect", "plan", "review", "allowTestChanges"] as const;
  return keys.every((key) => JSON.stringify(one[key]) === JSON.stringify(other[key]));
}

export function hasProof(proof: Proof): boolean {
  return proof.verify.length > 0 || proof.protect.length > 0 || proof.plan !== undefined || proof.review;
}

export function isWorklist(definition: Definition): boolean {
  return definition.kind === "schedule" && definition.source?.type === "each";
}
