import type { Hooks } from "@opencode-ai/plugin";
import type { Runtime } from "../../runtime/api.ts";
import { PLUGIN_ID } from "../common.ts";
import { HEADLESS_REFUSAL, isLoopCommandText } from "../opencode.ts";
import type { Mark, OpenCode1Host } from "./host.ts";
import type { Speaker } from "./session.ts";

type Hook<Name extends keyof Hooks> = Parameters<Extract<NonNullable<Hooks[Name]>, (...args: never[]) => unknown>>;
type Message = Hook<"chat.message">[1];
type TextPart = Extract<Message["parts"][number], { type: "text" }>;

/** Throwing is the only way to end a command with no model call. The terminal shows nothing of it. */
const ANSWERED = `${PLUGIN_ID}: answered by the plugin; this is not an error`;

/**
 * This hook has the raw arguments but not the agent and model that the user chose. The message hook that follows has
 * those, so the command is only marked here.
 */
export function markCommand(
  host: OpenCode1Host,
  ours: string[],
  ...[input, { parts }]: Hook<"command.execute.before">
): void {
  const session = host.session(input.sessionID);
  if (session.commandPrompt?.name === input.command) session.commandStarted = true;
  session.isInOthersCommand = !ours.includes(input.command);
  if (session.isInOthersCommand) return;
  const attachments = parts.flatMap((part) =>
    part.type === "file" ? [{ url: part.url, name: part.filename ?? "", mime: part.mime }] : [],
  );
  const mark: Mark = { command: { name: input.command, args: input.arguments, attachments } };
  // The host keeps the array that it passed in.
  parts.splice(0, parts.length, { type: "text", text: "", metadata: { [PLUGIN_ID]: mark } } as never);
}

export async function onMessage(host: OpenCode1Host, runtime: Runtime, id: string, output: Message): Promise<void> {
  const session = host.session(id);
  const texts = output.parts.filter((part) => part.type === "text");
  const marked = texts.find((part) => part.metadata?.[PLUGIN_ID]);
  const mark: Mark = marked?.metadata?.[PLUGIN_ID] ?? {};
  if (mark.note) {
    if (!session.isFree) throw new Error(ANSWERED);
    return;
  }
  const isLoopCommand = mark.command || texts.some(({ text }) => !mark.promptId && isLoopCommandText(text));
  if (isLoopCommand && (await host.isHeadless(id))) {
    console.error(HEADLESS_REFUSAL);
    throw new Error(HEADLESS_REFUSAL);
  }
  const {
    agent,
    model: { variant, ...model },
  } = output.message as typeof output.message & { model: { variant?: string } };
  const speaker: Speaker = { agent, model, variant };
  if (marked && mark.command) mark.promptId = await runCommand(host, runtime, id, mark.command, speaker, marked);
  const promptId = mark.promptId ?? (session.commandStarted ? session.commandPrompt?.promptId : undefined);

  if (promptId) Object.assign(session, { expectingPrompt: false, commandPrompt: undefined, commandStarted: false });
  // The host writes such messages itself, as when a background subagent reports back.
  else if (output.parts.every((part) => part.type === "text" && (part.synthetic || part.ignored))) return;
  else session.speaker = speaker;
  const typed = session.isInOthersCommand ? [] : texts.filter(({ synthetic, ignored }) => !synthetic && !ignored);
  session.isInOthersCommand = false;
  session.log.admit(output.message.id, promptId, typed.map(({ text }) => text).join("\n"));
  await session.noteWritten;
}

/** Gives the promptId of the prompt that took the place of the command's message. With none, there must be no message. */
async function runCommand(
  host: OpenCode1Host,
  runtime: Runtime,
  id: string,
  { name, args, attachments }: NonNullable<Mark["command"]>,
  speaker: Speaker,
  part: TextPart,
): Promise<string> {
  const session = host.session(id);
  let promptId: string | undefined;
  let launched = false;
  // A status or cancel command leaves the loop's agent and model as they are.
  const onLaunch = (): void => {
    launched = true;
    session.speaker = speaker;
    session.takeOverMessage = (prompt) => {
      session.takeOverMessage = undefined;
      promptId = prompt.promptId;
      Object.assign(part, { text: prompt.text, metadata: { [PLUGIN_ID]: { promptId } } });
    };
  };
  await runtime.command(name, args, { sessionId: id, attachments, onLaunch });
  if (launched) session.takeOverMessage = undefined;
  if (!promptId) throw new Error(ANSWERED);
  return promptId;
}
