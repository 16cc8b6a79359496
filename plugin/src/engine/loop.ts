import type { Limits } from "../options/table.ts";
import type { Task } from "../plans/task.ts";
import type { AuthoredTests } from "../proofs/checks/spec.ts";
import type { Baselines } from "../proofs/index.ts";
import type { Others } from "../proofs/measure/values.ts";
import type { CheckResult, Finding, Grade, Objection, Strength } from "../proofs/results.ts";
import type { WrittenObjection } from "../protocol/reply.ts";
import { noSteps, type Steps } from "../protocol/steps.ts";
import type { Definition } from "./definition.ts";
import type { Assignment, Child } from "./family.ts";
import type { Ending, Status } from "./status.ts";

export interface Usage {
  tokens: number;
  cost: number;
}

/** The agent says that the work is done. */
export interface Claim {
  /** What is wrong with the claim as written. Nothing is run for such a claim. */
  objections: WrittenObjection[];
}

type Phase =
  /** `inTurn`: the tool call that started the loop waits for the baseline. */
  | { name: "baseline"; inTurn?: boolean }
  /** With no `until`, only a trigger wakes it. */
  | { name: "sleeping"; until?: number }
  /** It wants the conversation's next turn. */
  | { name: "ready"; since: number }
  /** The host has the prompt, and the model has not begun. */
  | { name: "sent"; since: number }
  | { name: "working" }
  /** The costly proofs come second, in `reviewing`. `outdated`: the user has changed the proofs meanwhile. */
  | { name: "proving" | "reviewing"; claim: Claim; outdated?: boolean }
  /** A limit was reached, and the proofs are observed once more for the record. */
  | { name: "closing"; ending: Ending }
  /** The repository, and the plan or the value, are looked at. The next prompt is due at `until`. */
  | { name: "surveying"; until: number }
  /** A round's work is being kept or taken back. */
  | { name: "settling" }
  /** Its children are at work, and it has nothing to merge. */
  | { name: "delegating" }
  | { name: "stopped" };

export interface Settling {
  /** `accept` keeps a task that was set aside. */
  action: "keep" | "take-back" | "accept";
  why?: string;
  /** The agent was blocked, so its work is known to be unfinished. */
  wasBlocked?: boolean;
  /** The files or the checks have changed since the verdict. */
  isOutdated?: boolean;
  /** The loop ends after it. */
  ending?: Ending;
}

export interface TaskState {
  key: string;
  id: string;
  title: string;
  status: "open" | "done" | "set-aside";
  grade?: Grade;
  strength?: Strength;
  commit?: string;
  usage?: Usage;
  why?: string;
  wasBlocked?: boolean;
  /** What the agent asked, in full. */
  question?: string;
  /** What it said of its changes to tests. */
  explanation?: string;
  /** It was set aside, and the user has answered. It goes on from its `work`. */
  isReturning?: boolean;
  /** It is done, and the agent changed no file for it. */
  isEmpty?: boolean;
  /** It was done, and the branch no longer has its commit. */
  isLost?: boolean;
  /** The agent's own subject for its commit, and for a task of a pull request what it says to that. */
  subject?: string;
  answer?: string;
  /** Where its tests stood when it was set aside. */
  authoring?: PartStates["authoring"];
  /** The loop that works on it, where tasks run side by side. */
  child?: Child;
  /** Its `work` has the marks of a conflict, and so can't be accepted. */
  hasConflicts?: boolean;
  /** The snapshots without and with the loop's latest try, and its first and last iteration. */
  work?: { from: string; to?: string; iterations: [number, number] };
}

/** The review of all that a plan's tasks have done. */
export interface PlanReview {
  /** What the work is held against. */
  goal: string;
  /** The tasks that the review has added, and how many reviews have added some. */
  added: Task[];
  rounds: number;
  /** It is cleared when another task is taken up. */
  verdict?: "approved" | "accepted" | { held: string };
}

/** Words of the user's that came after the task. */
export interface Told {
  text: string;
  at: number;
  /** The key of the one task of a plan that they are for. */
  task?: string;
  /** What the agent had asked. */
  question?: string;
  /** A prompt has had them. */
  isHeard?: boolean;
}

/** The latest prompt that the loop sent. */
export interface Turn {
  promptId: string;
  sentAt: number;
  usageBefore: Usage;
  briefedBefore: boolean;
  /** A request and a wrap-up are not iterations. */
  role: "iteration" | "request" | "wrap-up";
  /** The loop stopped in a way that lets this turn run to its end. */
  mayFinish?: boolean;
}

/** The state of each part. A step may assign their fields, and replaces what those hold whole. */
export interface PartStates {
  context: {
    /** The conversations that it ran in before this one. */
    pastSessions: string[];
    startedInPlanMode: boolean;
    prompts: number;
    /** Whether the conversation still holds what the first prompt said. */
    briefed: boolean;
    /** The user has answered in this conversation, so the next prompt goes there even under `fresh`. */
    answeredHere?: boolean;
    /** The permission or question that the turn waits on. */
    asking?: string;
    /** When to tell the user of it. */
    alertAt?: number;
    /** If it is a question, its words, and when it is clear that nobody is there. */
    question?: { text: string; until: number };
    /** What the agent did to the state file and the loop put back, until a prompt has said so. */
    undone?: string[];
  };
  user: {
    told: Told[];
    /** It has stalled or was interrupted, so the user's next message is meant for it. */
    wantsWord?: boolean;
  };
  budget: {
    /** Turns begun. A prompt that was lost, or that the provider failed, gives its number back. */
    iteration: number;
    usage: Usage;
    /** Those of the tokens that came with no price. */
    unpricedTokens?: number;
    /** Time at work before `activeSince`; paused time does not count. */
    spentMs: number;
    activeSince?: number;
    /** The limits as last granted; a resume grants a spent one again. */
    allowance: Limits;
    /** A limit was lowered in the state file, so reaching it is not running its course. */
    cutShort?: boolean;
  };
  trigger: {
    /** When the timing next wants a run. */
    dueAt?: number;
    /** A self-paced loop's next delay, unless the agent names one. */
    paceMs?: number;
    /** A trigger has not been answered by a run yet. */
    armed?: boolean;
    /** The newest changed file of a watch. */
    changed?: string;
    /** Identifies the contents of the last finished run, and of the one in hand. */
    seen?: string;
    seeing?: string;
    /** The last run said BLOCKED. */
    blocked?: true;
    repeats: number;
    heartbeatAt?: number;
    expiresAt?: number;
  };
  work: {
    steps: Steps;
    /** How often the loop has changed `steps` or been told something. It dates an editor's copy of the state file. */
    stepsRevision: number;
    /** What the user did to the open steps since the last prompt. A reply that knew nothing of it can't take it back. */
    stepEdits?: { added: string[]; removed: string[] };
    /** Every step that a prompt has shown. Its place here is its number. */
    numbered: string[];
    /** What the latest turns ticked, and when each ended. */
    ticks: { at: number; steps: string[] }[];
    /** What the agent said that it needs, and the steps that were open then. */
    blocker?: { need: string; steps: string[] };
    notes?: string;
    /** What the agent has to say to the user. */
    advice?: string;
    /** The request has had its answer, and so has the wrap-up. */
    requested?: boolean;
    wrappedUp?: boolean;
  };
  list: {
    /** Those in hand are open, and those that failed are dropped. */
    items: Steps;
    /** How often those in hand have been refused. */
    tries: number;
    /** How many the list held beyond those in hand. */
    left?: number;
    /** The first few of those. */
    upcoming?: string[];
    /** The agent said `LOOP: done` about an item that has yet to be proved. */
    finishing?: boolean;
  };
  /** The piece of work that is kept or taken back as a whole. */
  round: {
    /** The iteration and the usage before it. */
    since: number;
    usageBefore: Usage;
    /** How many claims about the task were refused, or how many ideas in a row. */
    refusals: number;
    /** The files that it began on, the commit and the branch. */
    start?: { snapshot: string; head: string; branch?: string };
    /** Decided, and not yet known to be carried out. */
    settling?: Settling;
    /** Carried out, and the survey that follows is still to come. */
    settled?: Settling;
    /** No turn, pause or wait has come since the last survey. */
    isSurveyed?: boolean;
    /** The loop has been resumed since the last survey. */
    isResumed?: boolean;
    /** The claim has been judged a second time, as the work had changed. */
    isRejudged?: boolean;
    /** A commit whose changes are to be the work in hand once the baseline is taken, and the files where they clashed. */
    carry?: string;
    conflicts?: string[];
    /** For a merge: the number of its child's last turn. The loop's own count also has the other children's turns. */
    iteration?: number;
  };
  /** For work whose tests are written first. */
  authoring: {
    /** Whose turn it is: the author's, the worker's, or the author's again to decide a dispute. */
    stage: "writing" | "working" | "ruling";
    /** The iteration before the stage began, and its refusals. */
    since: number;
    refusals: number;
    /** The author's turns so far. */
    turns: number;
    tests?: AuthoredTests;
    /** What the author said of its tests, or why there are none. */
    remarks?: string;
    noTests?: string;
    /** `snapshot` is of the files as the worker left them. */
    dispute?: { reason: string; hasClaim: boolean; snapshot?: string; ruling?: string; isUpheld?: boolean };
  };
  /** For a child. */
  parent: { assignment?: Assignment };
  plan: {
    title?: string;
    /** The start of what it says before its tasks. */
    opening?: string;
    tasks: TaskState[];
    /** The tasks that its pull request has brought. */
    followUps?: Task[];
    current?: { key: string; text: string; introduction: string };
    /** The task in hand has the work of its earlier try back. */
    hasEarlierWork?: boolean;
    /** What a hook said of a commit's message. From then on the agent gives a subject with each claim. */
    subjectRule?: string;
    /** Of the task in hand: that subject, and what a hook last refused, with the snapshot that it was about. */
    subject?: string;
    answer?: string;
    hook?: { objection: Objection; workspace?: string };
    wasAskedForSubject?: boolean;
    review?: PlanReview;
    /** The checks that were red, with old failures, when the latest task was kept. */
    red?: string[];
  };
  improving: {
    tried: number;
    kept: number;
    /** The idea that is being judged, and what was measured of it. */
    idea?: string;
    samples?: number[];
    metric?: string;
    others?: Others;
    drift?: number;
    /** An idea has been taken back since the best value was measured. */
    isUnconfirmed?: boolean;
    /** Somebody else has changed files while the idea was in hand. */
    othersChanged?: boolean;
    /** The latest of those that have been judged. */
    ideas: { title: string; kept: boolean; value?: number; others?: Others; why?: string }[];
  };
  proof: {
    baselines: Baselines;
    /** The latest results, wherever they ran. */
    checks: CheckResult[];
    findings: Finding[];
    facts: string[];
    changedTests: string[];
    /** The plan that the agent has written, as it is read. */
    outline?: string[];
    /** What stood in the way at the last look, in a line each. */
    unresolved: string[];
    /** How much the last accepted claim, or the last look, showed. */
    grade: Grade;
    strength?: Strength;
    /** The agent's `EXPLANATION:` lines so far. */
    explanation?: string;
    /** The keys of the steps, todos, challenges and findings that a claim has been refused for. Each is challenged once. */
    challenged: string[];
    /** A claim that has had no verdict. It outlives a pause or a crash, and not a change to the task. */
    claim?: Claim;
    /** The snapshot that the last verdict was about. */
    workspace?: string;
    /** It completed on an accepted claim, and not by running its course. */
    accepted?: boolean;
    refusal?: { key: string; times: number };
  };
  models: {
    inUse: string;
    /** In a conversation, the host's name for the model that it had before the loop changed that. */
    first?: string;
    /** The loop has stopped so that its run resumes it with this one. */
    moveTo?: string;
    /** Those that have failed, and not answered since. With no `until`, one is out until the user resumes the loop. */
    out: Record<string, { why: string; until?: number; tries: number }>;
    /** Since when no model has answered. */
    failingSince?: number;
    /** For the task in hand. `level` counts its escalations, and the next two are as of the latest one. */
    escalation: { level: number; refusals: number; turnsBefore: number; tried: string[]; lastReply?: string };
  };
  setbacks: {
    idleTurns: number;
    lostPrompts: number;
    /** `named` is the longest wait that the provider has asked for. */
    outage?: { since: number; tries: number; message: string; named?: number };
    hostRetry?: { until: number; message: string; isWaiting: boolean; since?: number };
    /** When to tell the user of the outage. With no time, they have been told. */
    alert?: { at?: number };
    overflowed?: boolean;
  };
  /** What the next prompt has to tell the agent. */
  feedback: {
    objections?: Objection[];
    /** What the agent said that it needs. */
    blocked?: { need: string };
    oversized?: boolean;
    hasNoStatus?: boolean;
    /** Why the loop ended the last turn. */
    cut?: string;
    /** Its work has been put on top of what other tasks have done meanwhile. */
    isRebased?: boolean;
    /** The model before failed, perhaps in mid-turn, and its host's background jobs have ended. */
    isTakenOver?: boolean;
  };
}

export interface Loop extends PartStates {
  id: string;
  definition: Definition;
  sessionId: string;
  status: Status;
  reason?: string;
  phase: Phase;
  turn?: Turn;
  startedAt: number;
  updatedAt: number;
}

export function initialStates(allowance: Limits = {}, startedInPlanMode = false): PartStates {
  return {
    context: { pastSessions: [], startedInPlanMode, prompts: 0, briefed: false },
    user: { told: [] },
    budget: { iteration: 0, usage: { tokens: 0, cost: 0 }, spentMs: 0, allowance },
    trigger: { repeats: 0 },
    work: { steps: noSteps(), stepsRevision: 0, numbered: [], ticks: [] },
    list: { items: noSteps(), tries: 0 },
    proof: {
      baselines: {},
      checks: [],
      findings: [],
      facts: [],
      changedTests: [],
      unresolved: [],
      grade: "unchecked",
      challenged: [],
    },
    round: { since: 0, usageBefore: { tokens: 0, cost: 0 }, refusals: 0 },
    authoring: { stage: "writing", since: 0, refusals: 0, turns: 0 },
    parent: {},
    plan: { tasks: [] },
    improving: { tried: 0, kept: 0, ideas: [] },
    models: { inUse: "", out: {}, escalation: { level: 0, refusals: 0, turnsBefore: 0, tried: [] } },
    setbacks: { idleTurns: 0, lostPrompts: 0 },
    feedback: {},
  };
}

export const PARTS = Object.keys(initialStates()) as (keyof PartStates)[];

interface Origin {
  id: string;
  sessionId: string;
  planMode: boolean;
  now: number;
}

/** A loop that has not started: `step` it with `started` or `resumed`. */
export function createLoop(definition: Definition, { id, sessionId, planMode, now }: Origin): Loop {
  const states = initialStates(definition.limits, planMode);
  const phase = { name: "stopped" } as const;
  return { id, definition, sessionId, status: "paused", phase, startedAt: now, updatedAt: now, ...states };
}

export function isActive(loop: Loop): boolean {
  return loop.phase.name !== "stopped";
}

/** At work, or likely to be resumed. */
export function isUnfinished({ status }: Loop): boolean {
  return status !== "completed" && status !== "cancelled";
}

/** Stopped in a way that waits for the user, and so still worth listing. */
export function isPaused(loop: Loop): boolean {
  return ["paused", "blocked", "stalled", "error"].includes(loop.status);
}

/** At work, or waiting for the user. */
export function isLive(loop: Loop): boolean {
  return isActive(loop) || isPaused(loop);
}

/** Only a completed loop has one. */
export function gradeOf({ status, proof }: Loop): Grade | undefined {
  return status === "completed" ? proof.grade : undefined;
}

/** What the tests of a loop's finished work, or of its plan's tasks, are worth. `only` limits it to one grade. */
export function strengthsOf(loop: Loop, only?: Grade): Strength[] {
  const proofs = [
    ...loop.plan.tasks.filter(({ status }) => status === "done"),
    { ...loop.proof, grade: gradeOf(loop) },
  ];
  return proofs.filter(({ grade }) => (only ? grade === only : grade)).flatMap(({ strength }) => strength ?? []);
}

/** Whether the task in hand is a remark or a red check of the loop's pull request. */
export function isFollowUp({ plan, parent }: Loop): boolean {
  return parent.assignment?.plan?.isFollowUp === true || !!plan.followUps?.some(({ key }) => key === plan.current?.key);
}

/** What the agent is to do now. */
export function taskOf({ plan, definition }: Loop): string {
  return plan.current?.text ?? definition.text;
}

export function iterationOfRound({ round, budget }: Loop): number {
  return round.iteration ?? budget.iteration;
}

/** Whether the latest turn is the first of its task, or of a stage of it. */
export function isFirstTurn({ budget, round, authoring }: Loop): boolean {
  return budget.iteration === Math.max(round.since, authoring.since) + 1;
}

/** The branch that has to be checked out for the loop's work to be kept or taken back. */
export function branchOfWork({
  definition,
  round,
}: Pick<Loop, "definition"> & Partial<Pick<Loop, "round">>): string | undefined {
  return definition.options.branch ?? round?.start?.branch;
}

export function wakesOnMessage({ definition, status }: Loop): boolean {
  return definition.outcomes.resumesOnMessage.some((resumable) => resumable === status);
}

/** Of these loops, the active one, else the one that stopped last. */
export function latestOf(loops: Loop[]): Loop | undefined {
  return loops.findLast(isActive) ?? loops.toSorted((one, other) => one.updatedAt - other.updatedAt).at(-1);
}

export function hasTurnOut(loop: Loop): boolean {
  return loop.phase.name === "sent" || loop.phase.name === "working";
}

export function belongsTo(loop: Loop, sessionId: string): boolean {
  return loop.sessionId === sessionId || loop.context.pastSessions.includes(sessionId);
}

export function promptIdFor(loop: Loop): string {
  return `auto-loop:${loop.id}:${loop.context.prompts}`;
}

/** The id of the loop that sent a prompt; nothing for a prompt of the user's. */
export function senderOf(promptId: string | undefined): string | undefined {
  return promptId?.match(/^auto-loop:(.+):\d+$/)?.[1];
}
