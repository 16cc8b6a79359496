// The hosts of one run: its first, and those that `--fallback` and `--escalate` name. Each starts on first use.

import { messageOf, Refusal } from "../../basics/refusal.ts";
import { FIRST_MODEL } from "../../engine/models.ts";
import { readModel } from "../../options/models.ts";
import type { HostName } from "../../system/paths.ts";
import type { Server, Speaker } from "../server/index.ts";
import { HOST_TITLES, type HostOptions, openServer } from "./host.ts";
import type { Output } from "./output.ts";
import { checkReadiness } from "./readiness.ts";

export class Hosts {
  readonly #first: HostOptions & { host: HostName };
  readonly #signal: AbortSignal;
  readonly #output: Output;
  readonly #servers = new Map<string, Promise<Server>>();

  constructor(first: HostOptions & { host: HostName }, signal: AbortSignal, output: Output) {
    this.#first = first;
    this.#signal = signal;
    this.#output = output;
  }

  /** A model on the first host inherits that host's options. One on another host inherits only `--auto`. */
  #optionsOf(named: string): HostOptions & { host: HostName } {
    const first = this.#first;
    if (named === FIRST_MODEL) return first;
    const { host = first.host, model, command } = readModel(named);
    if (host === first.host && !command) return { ...first, model, variant: undefined };
    return { host, model, hostCommand: command, auto: first.auto };
  }

  speakerOf(named: string): Speaker {
    const { agent, model, variant } = this.#optionsOf(named);
    return { agent, model, variant };
  }

  serverOf(named: string): Promise<Server> {
    const options = this.#optionsOf(named);
    // One OpenCode serves all its models.
    const key = options.host === "opencode" ? options.host : `model ${named}`;
    const known = this.#servers.get(key);
    if (known) return known;
    this.#output.progress(key, `starting ${HOST_TITLES[options.host]}`);
    const opening = openServer(options.host, options, this.#signal, this.#first.host).finally(() =>
      this.#output.progress(key),
    );
    this.#servers.set(key, opening);
    return opening;
  }

  /** Refuses a model that could not take over when needed. It makes no model call. */
  async check(named: string, directory: string, needsReview: boolean): Promise<void> {
    try {
      const server = await this.serverOf(named);
      await checkReadiness(server, directory, this.speakerOf(named));
      await server.tryOut?.(directory, needsReview);
    } catch (error) {
      this.#signal.throwIfAborted();
      throw new Refusal(`${named} could not take over: ${messageOf(error)}`);
    }
  }

  async close(): Promise<void> {
    await Promise.all(
      [...this.#servers.values()].map((opening) =>
        opening.then(
          (server) => server.close(),
          () => {},
        ),
      ),
    );
  }
}
