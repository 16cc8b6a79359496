import type { ShellRequest } from "../../store/requests.ts";
import type { HostName } from "../../system/paths.ts";
import type { Server, Speaker } from "../server/index.ts";
import type { Hosts } from "./hosts.ts";
import type { Output } from "./output.ts";

/** What the loops of one `auto-loop run` share. */
export interface RunContext {
  /** The first host's server, which is started or attached on first use. */
  server(): Promise<Server>;
  hosts: Hosts;
  /** The run's first host. Its folders have the loop's files, whichever host does the work. */
  host: HostName;
  speaker: Speaker;
  /** Approve permissions. */
  auto: boolean;
  /** Aborts on Ctrl+C and its like. */
  signal: AbortSignal;
  /** Aborts `signal`. */
  interrupt(): void;
  /** The conversation of the user's that has asked for this run, and waits to hear of it. */
  startedIn?: string;
  /** What the loop's record and its engine have to know of this run. */
  origin: Pick<ShellRequest, "run" | "isAnswer" | "assignment" | "stage" | "move">;
  output: Output;
}

export interface Outcome {
  exitCode: number;
  /** The full report, in Markdown. */
  report: string;
}
