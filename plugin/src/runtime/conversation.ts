import type { Attachment } from "./host.ts";

/** What the host is doing in one conversation, its subagents included. */
export class Conversation {
  readonly id: string;
  /** From the user's message, or the start of any turn, to the turn's end. */
  busy = false;
  /** The prompt that the model is answering. */
  promptId?: string;
  /** A loop asked for the interruption under way, so it is not the user's Esc. */
  interrupting = false;
  interruption: Promise<void> = Promise.resolve();
  /** Every loop that wants to speak is held back by plan mode, until the user's next turn. */
  heldInPlanMode = false;
  /** Pending permissions and questions, by their id. */
  readonly asking = new Map<string, string>();
  /** The running tool calls that can change files. */
  readonly writing = new Set<string>();
  /** What came with a command, for that loop's first prompt. */
  attachments: Attachment[] = [];
  /** Grants are made one at a time. */
  queue: Promise<void> = Promise.resolve();

  constructor(id: string) {
    this.id = id;
  }

  /** A call that waits for the user's permission is not changing anything. */
  get isAgentWriting(): boolean {
    return this.writing.size > 0 && this.asking.size === 0;
  }

  rest(): void {
    this.busy = false;
    this.heldInPlanMode = false;
    this.promptId = undefined;
    this.interrupting = false;
    this.asking.clear();
    this.writing.clear();
  }
}
