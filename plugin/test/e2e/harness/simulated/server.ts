import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Address, Input, Selection } from "../driver.ts";
import type { Attachment } from "./hooks.ts";
import type { Session } from "./session.ts";
import { ALLOWED } from "./tools.ts";
import { Workspace } from "./workspace.ts";

const workspaces = new Map<string, Workspace>();

function open(directory: string): Workspace {
  const workspace = workspaces.get(directory) ?? new Workspace(directory, (event) => process.send?.({ event }));
  workspaces.set(directory, workspace);
  return workspace;
}

const sessionAt = ({ directory, id }: Address): Session => open(directory).session(id);

const attachmentsOf = ({ directory }: Address, { files }: Input): Attachment[] =>
  files.map((name) => ({ name, mime: "text/plain", url: pathToFileURL(join(directory, name)).href }));

function select(at: Address, { agent, model, variant }: Selection): void {
  sessionAt(at).selection = { agent, model, variant };
}

function say(at: Address, input: Input): void {
  select(at, input);
  sessionAt(at).prompt(input.text, attachmentsOf(at, input));
}

/** The methods of `Connection`. */
const methods = {
  create: (directory: string, selection: Selection) => open(directory).create(selection).id,
  say,
  async command(at: Address, name: string, input: Input) {
    const session = sessionAt(at);
    if (session.workspace.plugin.commands.includes(name)) {
      await session.hooks.command(name, input.text, attachmentsOf(at, input), () => select(at, input));
      return;
    }
    session.pursuesGoal ||= name === "goal";
    const text = name === "goal" ? input.text : session.workspace.expand(name, input.text);
    if (text === undefined) throw new Error(`The host has no command /${name}`);
    say(at, { ...input, text });
  },
  isBusy: (at: Address) => sessionAt(at).isBusy,
  abort: (at: Address) => sessionAt(at).pressEscape(),
  compact: (at: Address) => sessionAt(at).compact(),
  undo: (at: Address) => sessionAt(at).undo(),
  remove(at: Address) {
    sessionAt(at).hooks.deleted();
    sessionAt(at).interrupt();
  },
  decide: (at: Address, requestId: string, decision: string, message?: string) =>
    sessionAt(at).reply(requestId, decision === "once" ? ALLOWED : message),
  answer: (at: Address, requestId: string, answer?: string) => sessionAt(at).reply(requestId, answer),
};

process.on("message", async ({ id, method, args }) => {
  try {
    process.send?.({ id, result: await methods[method](...args) });
  } catch (error) {
    process.send?.({ id, error });
  }
});
process.on("disconnect", () => {
  for (const { plugin } of workspaces.values()) plugin.dispose();
  process.exit();
});
process.send?.({ id: "ready" });
