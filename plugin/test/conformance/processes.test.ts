import { expect, onTestFinished } from "vitest";
import { ending, working } from "../e2e/support.ts";
import { onEachHost } from "./cases.ts";

onEachHost("two processes on one project", ({ hostTest, kind, has, open, gate, host }) => {
  hostTest.runIf(has("server"))("never drive the same loop, and a cancel in the other stops it", async () => {
    const second = await kind.start({ env: { XDG_STATE_HOME: host().state.directory } });
    onTestFinished(() => second.stop());
    const hold = gate();
    const { project, chat } = await open([working([], ["Go on"]), { hold }]);
    await chat.command("/auto-loop Work");
    const [, id] = (await chat.notice(/started/)).message.match(/id (\w+)/);
    await hold.reached();

    const other = await (await second.project()).subfolder(project.directory).conversation();
    await other.command(`/auto-loop --resume ${id}`);
    await other.notice(/already running/);
    await other.command(`/loop-stop ${id}`);
    await other.notice(/runs in another process/);
    await ending(chat, { id, status: "cancelled" });
    await chat.idle();
    expect([chat.requests.length, project.others.requests.length]).toEqual([2, 0]);
  });
});
