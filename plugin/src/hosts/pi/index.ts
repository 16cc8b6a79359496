import { dirname } from "node:path";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../../basics/refusal.ts";
import { commands, jsonSchemaOf, skill, TOOLS } from "../../runtime/catalog.ts";
import { perProject } from "../../system/per-project.ts";
import { plainText } from "../../system/terminal.ts";
import { PLUGIN_ID } from "../common.ts";
import { followCompactions, shapeContext } from "./context.ts";
import { followTools, followTurns } from "./events.ts";
import { givenFlags, optionsFrom, registerFlags } from "./flags.ts";
import { type HostOf, PiHost } from "./host.ts";

/** A reload loads every module anew, and a running loop's host has to be found again. */
const HOSTS = perProject<PiHost>("pi");

/** Pi refuses two extensions that offer one tool, so all copies of this one but the first stand down. */
function isFirstCopy(pi: ExtensionAPI): boolean {
  const channel = `${PLUGIN_ID}:roll-call`;
  const others: string[] = [];
  pi.events.emit(channel, others);
  pi.events.on(channel, (answers) => void (answers as string[]).push(PLUGIN_ID));
  return others.length === 0;
}

function offerCommands(pi: ExtensionAPI, hostOf: HostOf): void {
  const run = async (name: string, args: string, context: ExtensionContext): Promise<void> => {
    const { runtime, session, headless, widget } = hostOf(context);
    widget?.seen();
    await (headless ? headless.command(name, args) : runtime.command(name, args, { sessionId: session.id }));
  };
  const pages = commands();
  for (const { name, description } of pages)
    pi.registerCommand(name, { description, handler: (args, context) => run(name, args, context) });

  pi.on("input", async ({ text, source }, context) => {
    // Pi ends a command's name only at a space, and would send one whose task starts on the next line to the model.
    const [, name = "", args = ""] = (source !== "extension" && text.match(/^\/(\S+)\s(.*)$/s)) || [];
    if (pages.some((page) => page.name === name)) return run(name, args, context).then(() => ({ action: "handled" }));
    const { session, widget } = hostOf(context);
    if (source !== "extension") widget?.seen();
    session.onInput(text, source === "extension");
    return { action: "continue" };
  });
}

/** Pi has no permission rules, so the user is asked each time. */
async function approve(proposed: string[], { hasUI, ui, signal }: ExtensionContext): Promise<void> {
  if (!hasUI) throw new Error("Nobody is here to allow these checks. The user can pass them to /auto-loop --verify.");
  const allowed = await ui.confirm("Let the loop run these checks?", plainText(proposed.join("\n")), { signal });
  if (!allowed) throw new Error("The user did not allow these checks. No loop was started.");
}

function offerTools(pi: ExtensionAPI, hostOf: HostOf): void {
  for (const [name, { description, input }] of Object.entries(TOOLS)) {
    pi.registerTool({
      name,
      label: name,
      description,
      parameters: jsonSchemaOf(input),
      async execute(_id, args, _signal, _onUpdate, context) {
        const { runtime, session } = hostOf(context);
        const call = { sessionId: session.id, approve: (proposed: string[]) => approve(proposed, context) };
        return { content: [{ type: "text", text: await runtime.tool(name, args, call) }], details: undefined };
      },
    });
  }
}

function followLifecycle(pi: ExtensionAPI, hostOf: HostOf): void {
  pi.on("session_start", ({ reason }, context) => {
    const host = hostOf(context);
    host.link({ pi, context });
    if (!host.widget) return;
    host.session.open(reason === "startup");
    try {
      optionsFrom(givenFlags(pi));
    } catch (error) {
      context.ui.notify(plainText(messageOf(error)), "error");
    }
  });

  pi.on("resources_discover", (_, context) => {
    // Pi also reads skills from folders that only it knows.
    const page = skill(hostOf(context));
    const isWanted = page && !pi.getCommands().some(({ name }) => name === `skill:${page.name}`);
    return { skillPaths: isWanted ? [dirname(page.path)] : [] };
  });

  pi.on("session_shutdown", ({ reason }, context) => {
    const host = hostOf(context);
    if (reason === "reload" && host.runtime.isRunning()) return host.unlink();
    HOSTS.delete(host.session.id);
    return host.close();
  });
}

export default function autoLoop(pi: ExtensionAPI): void {
  if (!isFirstCopy(pi)) return;
  let host: PiHost | undefined;
  const hostOf: HostOf = (context) => {
    host ??= HOSTS.open(context.sessionManager.getSessionId(), () => new PiHost({ pi, context }));
    return host;
  };
  registerFlags(pi);
  const parts = [offerCommands, offerTools, followLifecycle, followTurns, followTools, followCompactions, shapeContext];
  for (const install of parts) install(pi, hostOf);
}
