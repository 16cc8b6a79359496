// The commands and tools. Offering them takes no Node.
import type { Claude, On } from "./api.ts";
import { lineOf } from "./handle.ts";
import { commandName, USERS } from "./names.ts";
import { reasonOf } from "./protocol.ts";
import type { RelayOf } from "./relay.ts";

/** A test keeps this file equal to the catalog, whose schemas need a library. */
const TOOLS = "plugin/src/hosts/claude/mod/tools.json";
const REVIEWER_TYPE = "auto-loop:reviewer";
/** This skill is for hosts with no /loop. It is hidden here, as a plugin's manifest can't leave a skill out. */
const LOOP_SKILL = "auto-loop:loop";

/** Where the auto-loop skill is installed, it takes the name /auto-loop, so the command arrives as `MAIN_SKILL`. */
const MAIN = "auto-loop";
const MAIN_SKILL = "auto-loop:auto-loop";

/** Each command's page, by the name that Claude Code runs it under. */
export type Pages = Map<string, { name: string; description: string }>;

export async function offerCommands($: Claude, pages: Pages): Promise<void> {
  const folder = `${$.plugin.root}/commands`;
  const files = (await $.fs.list(folder)).filter(({ name }) => name.endsWith(".md"));
  await Promise.all(
    files.map(async ({ name: file }) => {
      const name = file.slice(0, -".md".length);
      const [, description = ""] = (await $.fs.read(`${folder}/${file}`)).match(/^description: (.*)$/m) ?? [];
      const refusal = await $.command
        .register({ name: commandName(name), description, immediate: true })
        .then(() => undefined, reasonOf);
      if (refusal && name !== MAIN) return $.ui.log(refusal);
      pages.set(commandName(name), { name, description });
      if (refusal) pages.set(MAIN_SKILL, { name, description });
    }),
  );
}

export async function offerTools($: Claude): Promise<void> {
  for (const tool of JSON.parse(await $.fs.read(`${$.plugin.root}/${TOOLS}`)))
    await $.tool.register({ ...tool, isDeferred: false });
}

export function serveCommands(on: On, relayOf: RelayOf, pages: Pages): void {
  on("command.run", async ($, event, next) => {
    const [relay, name] = [relayOf(), pages.get(event.command)?.name];
    if (!relay || !name) return next(event);
    // A command can name checks to run, and the agent can schedule a prompt that is a command.
    if (![...USERS, "sdk"].includes(event.origin.kind)) return { text: `Only the user can run /${commandName(name)}.` };
    const child = relay.wake();
    const answer = child.ask(lineOf($), "command", { name, args: event.args });
    if (!relay.isInteractive) return answer.catch((error) => ({ text: reasonOf(error), exitCode: 1 }));
    // No prompt goes out while its command is pending, and an answer given here would reach the model.
    answer.catch((error) => relay.child === child && relay.services.show(`/${event.command}: ${reasonOf(error)}`));
    return {};
  });
}

export function correctListings(on: On, pages: Pages): void {
  on("agent.offer", { agent: REVIEWER_TYPE }, () => ({ isOffered: false }));
  on("command.describe", { command: LOOP_SKILL }, (_, event, next) => next({ ...event, isHidden: true }));
  on("command.describe", { command: MAIN_SKILL }, (_, event, next) =>
    next({ ...event, description: pages.get(MAIN_SKILL)?.description ?? event.description }),
  );
  on("prompt.attachment", { type: "skill_listing" }, (_, event, next) => {
    const lines = event.text.split("\n").filter((line) => !line.startsWith(`- ${LOOP_SKILL}`));
    return next({ ...event, text: lines.join("\n") });
  });
}
