import type { Runtime } from "../../runtime/api.ts";
import { commands, jsonSchemaOf, skill, TOOLS } from "../../runtime/catalog.ts";
import { openRuntime } from "../../runtime/index.ts";
import { onEvent } from "./events.ts";
import { installHooks } from "./hooks.ts";
import { type Context, type Emit, OpenCode2Host, SESSIONS } from "./host.ts";
import { CHANNEL } from "./rpc.ts";

async function register(context: Context, host: OpenCode2Host, runtime: Runtime): Promise<void> {
  await context.command.transform((editor) => {
    for (const { name, description } of commands()) {
      editor.add({
        name,
        description,
        async execute({ sessionID, prompt }) {
          host.session(sessionID);
          const attachments = prompt.files?.map((file) => ({ url: file.uri, name: file.name ?? "", mime: "" }));
          await runtime.command(name, prompt.text, { sessionId: sessionID, attachments });
        },
      });
    }
  });

  await context.tool.transform((editor) => {
    for (const [name, { description, input }] of Object.entries(TOOLS)) {
      editor.add({
        name,
        description,
        input: jsonSchemaOf(input),
        // Otherwise the model could reach the tool only from inside the code tool.
        options: { codemode: false },
        async execute(args, { sessionID }) {
          const approve = (resources: string[]): Promise<void> =>
            context.permission.assert({ sessionID, action: "shell", resources });
          return { content: await runtime.tool(name, args, { sessionId: sessionID, approve }) };
        },
      });
    }
  });

  await context.skill.transform((editor) => {
    const page = skill(host);
    if (page)
      editor.add({
        id: page.name,
        name: page.name,
        description: page.description,
        path: page.path,
        content: page.body,
      } as never);
  });
}

export async function setup(context: Context): Promise<() => void> {
  const channel = await context.rpc.register(CHANNEL, {});
  const host = new OpenCode2Host(context, channel.events.emit as Emit, (sessionId, event) =>
    runtime.report(sessionId, event),
  );
  const runtime: Runtime = openRuntime(host);
  const listening = new AbortController();
  const listen = async (): Promise<void> => {
    for await (const event of context.event.subscribe({ signal: listening.signal })) onEvent(host, runtime, event);
  };
  listen().catch((error) => listening.signal.aborted || host.log(`the event stream failed: ${error}`));
  await Promise.all([register(context, host, runtime), installHooks(context, host, runtime)]);

  return () => {
    listening.abort();
    // The host unloads an idle project. A loop's next prompt loads it again, and the new instance takes the runtime over.
    if (runtime.isRunning()) return;
    runtime.dispose();
    SESSIONS.delete(host.directory);
  };
}
