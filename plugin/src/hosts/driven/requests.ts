import type { AgentProcess } from "./process.ts";

/** Writes to an agent, an object to a line, and matches its answers to what was asked. */
export class Requests<Answer> {
  readonly #agent: AgentProcess;
  readonly #waiting = new Map<unknown, { resolve(answer: Answer): void; reject(error: Error): void }>();
  #ending?: Error;

  constructor(agent: AgentProcess) {
    this.#agent = agent;
    void agent.exited.then(() => {
      this.#ending = new Error(agent.loss() ?? "The agent is not running.");
      for (const { reject } of this.#waiting.values()) reject(this.#ending);
    });
  }

  /** Throws once the agent has ended. */
  write(message: object): void {
    if (this.#ending) throw this.#ending;
    this.#agent.stdin.write(`${JSON.stringify(message)}\n`);
  }

  ask(id: string | number, message: object): Promise<Answer> {
    return new Promise<Answer>((resolve, reject) => {
      this.write(message);
      this.#waiting.set(id, { resolve, reject });
    }).finally(() => this.#waiting.delete(id));
  }

  settle(id: unknown, answer: Answer): void {
    this.#waiting.get(id)?.resolve(answer);
  }

  /** Answers a request of the agent's, unless it has ended meanwhile. */
  async reply(answering: Promise<object>): Promise<void> {
    const answer = await answering;
    if (!this.#ending) this.write(answer);
  }
}
