/** What the host is doing in one conversation, its subagents included. */
export class Conversation {
  readonly id: string;
  /** From the user's message, or the start of any turn, to the turn's end. */
  busy = false;
  /** The prompt that the model is answering. */
  promptId?: string;
  /** The prompt before, for a turn that the host starts by itself, as when a background command ends. */
  lastPromptId?: string;
  /** This turn's prompts that have had their final reply. */
  readonly replied = new Set<string>();
  /** A loop asked for the interruption under way, so it is not the user's Esc. */
  interrupting = false;
  interruption: Promise<void> = Promise.resolve();
  /** Every loop that wants to speak is held back by plan mode, until the user's next turn. */
  heldInPlanMode = false;
  /** Pending permissions and questions, by their id. */
  readonly asking = new Map<string, string>();
  /** The running tool calls that can change files. */
  readonly writing = new Set<string>();
  /** The paths that the edit tools among those calls have written. */
  readonly edited: string[] = [];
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
    this.lastPromptId = this.promptId ?? this.lastPromptId;
    this.promptId = undefined;
    this.replied.clear();
    this.interrupting = false;
    this.asking.clear();
    this.writing.clear();
  }
}
