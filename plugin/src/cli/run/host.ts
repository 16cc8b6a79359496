import { Refusal } from "../../basics/refusal.ts";
import { didYouMean } from "../../basics/spelling.ts";
import type { RunWay } from "../../store/formats/format-2.ts";
import { readSettings } from "../../store/settings.ts";
import { FIRST_HOST, type HostName, LAYOUTS } from "../../system/paths.ts";
import { quoteForShell } from "../../system/shell.ts";
import type { Server } from "../server/api.ts";
import { attachServer } from "../server/attach.ts";
import { findOpenCode, findProgram } from "../server/find.ts";
import { localServer } from "../server/local.ts";
import { piServer } from "../server/pi.ts";
import { startServer } from "../server/start.ts";

export type HostOptions = Omit<RunWay, "host"> & { host?: string };

export const HOST_TITLES: Record<HostName, string> = {
  opencode: "OpenCode",
  claude: "Claude Code",
  codex: "Codex",
  pi: "Pi",
  acp: "the ACP agent",
};
const NAMES = Object.keys(HOST_TITLES) as HostName[];

/** Each is loaded only for its own runs. */
const ADAPTERS = {
  claude: async () => (await import("../../hosts/claude/headless.ts")).startClaude,
  codex: async () => (await import("../../hosts/codex/index.ts")).startCodex,
  acp: async () => (await import("../../hosts/acp/index.ts")).startAcp,
};

function installedHost(): HostName {
  const found = NAMES.filter((name) => name !== "acp" && findProgram(name));
  if (found.length > 1 && !found.includes("opencode"))
    throw new Refusal(
      `Several agents are installed: ${found.join(", ")}. Choose one with --host, or with "host" in the settings.`,
    );
  return found[0] ?? "opencode";
}

/** By the flags, else by the loop that is resumed, else by the settings, else by what is installed. */
export function chooseHost(options: HostOptions, ofLoop: HostName | undefined): HostName {
  const ofOpenCode = (["attach", "opencode", "agent"] as const).find((flag) => options[flag] !== undefined);
  const named =
    options.host ?? (ofOpenCode && "opencode") ?? ofLoop ?? readSettings(LAYOUTS.opencode(process.cwd())).host;
  if (named === undefined && options.hostCommand !== undefined) throw new Refusal("--host-command goes with --host.");
  const host = NAMES.find((name) => name === named) ?? (named === undefined ? installedHost() : undefined);
  if (!host)
    throw new Refusal(
      `There is no host "${named}".${didYouMean(`${named}`, NAMES)} The hosts are ${NAMES.join(", ")}.`,
    );
  if (ofOpenCode && host !== "opencode")
    throw new Refusal(`--${ofOpenCode} goes with OpenCode, and not with --host ${host}.`);
  if (host === "opencode" && options.hostCommand !== undefined)
    throw new Refusal("Give OpenCode's path with --opencode.");
  if (host !== "opencode") commandOf(host, options);
  return host;
}

function commandOf(host: HostName, { hostCommand }: HostOptions): string {
  if (hostCommand?.trim()) return hostCommand;
  if (host === "acp")
    throw new Refusal('--host acp needs the command that starts the agent, as in --host-command "gemini --acp".');
  const program = findProgram(host);
  if (!program)
    throw new Refusal(
      `There is no ${host} on PATH. Install ${HOST_TITLES[host]}, or say how to start it with --host-command.`,
    );
  return quoteForShell(program);
}

/** The loops are kept in the folders of the `first` host. */
export async function openServer(
  host: HostName,
  options: HostOptions,
  signal: AbortSignal,
  first: HostName,
): Promise<Server> {
  const { attach, opencode, model, auto = false } = options;
  const env = host === first ? {} : { [FIRST_HOST]: first };
  if (host === "pi") return piServer(commandOf(host, options), model, env);
  if (host !== "opencode")
    return localServer({ host: first, start: await ADAPTERS[host](), command: commandOf(host, options), model, auto });
  if (attach !== undefined) return attachServer(attach, signal);
  const openCode = await findOpenCode(opencode, signal);
  return startServer({ openCode, directory: process.cwd(), loadPlugin: true, signal, env });
}
