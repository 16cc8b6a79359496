import { expect } from "vitest";
import { callsAtRest, done, ending, working } from "../e2e/support.ts";
import { UNTIL_GO, WAITING } from "../support/jobs.ts";
import { onEachHost } from "./cases.ts";

const JOB = { tools: [{ name: "shell", args: { command: UNTIL_GO, background: true } }] };
const GO_ON = working([], ["Go on"]);

onEachHost("a background job", ({ test, hostTest, has, open }) => {
  const [onHosts, simulated] = [hostTest, test].map((sort) => sort.runIf(has("background jobs")));

  onHosts("is waited for, and the answer to its notice belongs to the same turn", async () => {
    const { project, chat } = await open([JOB, GO_ON, done("Go on")]);
    await chat.command("/auto-loop --max 1 Work");
    await chat.notice(WAITING);
    project.write(".git/go", "");
    await ending(chat, { status: "completed", iteration: 1 });
    expect(chat.requests).toHaveLength(3);
  });

  onHosts("that never ends delays no claim", async () => {
    const { chat } = await open([JOB, done()]);
    await chat.command("/auto-loop Work");
    await ending(chat, { status: "completed", iteration: 1 });
  });

  onHosts("that never ends is waited for a while, and again only after a turn that did nothing", async () => {
    const files = { ".opencode/auto-loop.json": JSON.stringify({ jobWaitMs: 1500 }) };
    const { chat } = await open([JOB, GO_ON, { shell: "echo new" }, GO_ON, GO_ON], { files });
    await chat.command("/auto-loop --stall 1 Work");
    await ending(chat, { status: "stalled", iteration: 3 });
    expect(chat.notices.filter(({ message }) => WAITING.test(message))).toHaveLength(2);
  });

  simulated("is not waited for once the user has told the loop something", async () => {
    const { chat } = await open([JOB, GO_ON, done("Go on")]);
    await chat.command("/auto-loop Work");
    await chat.notice(WAITING);
    await chat.command("/loop-tell That is only the server");
    await ending(chat, { status: "completed", iteration: 2 });
  });

  for (const [command, status] of [
    ["/cancel-auto-loop", "cancelled"],
    ["/loop-pause", "paused"],
  ])
    onHosts(`sets nobody to work after ${command}`, async () => {
      const { project, chat } = await open([JOB, GO_ON]);
      await chat.command("/auto-loop Work");
      await chat.notice(WAITING);
      await chat.idle();
      await chat.command(command);
      await ending(chat, { status });
      await chat.turnAfter(() => project.write(".git/go", ""));
      expect(await callsAtRest(chat)).toBe(2);
    });
});
