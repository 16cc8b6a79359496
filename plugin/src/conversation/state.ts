import type { Asked } from "./events.ts";

/** What a turn left behind in the way of background jobs. */
export interface Left {
  /** The background jobs that still run. */
  jobs: string[];
  hasNewJob: boolean;
  /** What the model has said to jobs' notices since the last prompt. */
  replies: string[];
}

/** What the host is doing in one conversation, its subagents included. */
export interface Conversation {
  id: string;
  /** From the user's message, or the start of any turn, to the turn's end. */
  busy: boolean;
  /** The prompt that the model is answering. */
  promptId?: string;
  /** The prompt before, for a turn that the host starts by itself, as when a background command ends. */
  lastPromptId?: string;
  /** The model is answering a background job's notice. */
  notified?: boolean;
  /** What the latest turn left behind, if it left jobs or answered a notice. Each turn's end makes a new one. */
  left?: Left;
  /** A loop's turn is kept open for those jobs, so the host must be free to pass their notices on. */
  awaitsJobs?: boolean;
  /** This turn's prompts that have had their final reply. */
  replied: string[];
  /** A loop asked for the interruption under way, so it is not the user's Esc. */
  interrupting: boolean;
  /** Every loop that wants to speak is held back by plan mode, until the user's next turn. */
  heldInPlanMode: boolean;
  /** Pending permissions and questions. */
  asking: (Asked & { requestId: string })[];
  /** The running tool calls that can change files. */
  writing: string[];
}

export function atRest(id: string, lastPromptId?: string): Conversation {
  return {
    id,
    lastPromptId,
    busy: false,
    replied: [],
    interrupting: false,
    heldInPlanMode: false,
    asking: [],
    writing: [],
  };
}

/** A call that waits for the user's permission is not changing anything. */
export function isAgentWriting({ writing, asking }: Conversation): boolean {
  return writing.length > 0 && asking.length === 0;
}
