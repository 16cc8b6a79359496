import type { Claude } from "./api.ts";
import { Child } from "./child.ts";
import type { Handle } from "./handle.ts";
import { type Happening, type Opening, reasonOf } from "./protocol.ts";
import { Services } from "./services.ts";

/** Passes a conversation on to the child, which starts only once there is a loop to run. */
export class Relay {
  readonly services: Services;
  readonly isInteractive: boolean;
  readonly #claude: Handle;
  child?: Child;
  #opening: Opening;
  /** What a child that starts in mid-turn has to catch up on. */
  #backlog: Happening[] = [];

  constructor(claude: Handle, opening: Opening) {
    this.#claude = claude;
    this.#opening = opening;
    this.isInteractive = opening.isInteractive;
    this.services = new Services(claude);
  }

  wake(): Child {
    if (this.child) return this.child;
    const child = new Child(this.#claude, this.services);
    this.child = child;
    void child.ended.then((why) => {
      this.child = undefined;
      this.services.showStatus("");
      if (this.isInteractive) this.services.show(why);
    });
    this.open(this.#opening);
    for (const happening of this.#backlog) this.#pass(happening);
    return child;
  }

  open(opening: Opening): void {
    this.#opening = opening;
    this.child?.tell("open", opening).catch((error) => this.services.log(reasonOf(error)));
  }

  note(happening: Happening): void {
    const { type, agentId } = happening;
    if (agentId === undefined && type === "turn-over") this.#backlog = [];
    else if (agentId === undefined && (type === "prompted" || type === "turn-began")) this.#backlog.push(happening);
    this.#pass(happening);
  }

  #pass(happening: Happening): void {
    this.child?.tell("note", happening).catch((error) => this.services.log(reasonOf(error)));
  }
}

export async function openingOf($: Claude, isInteractive: boolean): Promise<Opening> {
  return { sessionId: await $.session.id(), directory: await $.session.root(), isInteractive };
}

/** Nothing before the session has started, or where the mod stands down. */
export type RelayOf = () => Relay | undefined;
