import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { tempFolder, writeFiles } from "../support/folders.ts";
import { CHECKOUT, hosts } from "./harness/index.ts";

/** Uses the adapter right after the thread was held over the moment at which the server drops an idle connection. */
const STALLING = `import { OpenCode1Host } from ${JSON.stringify(join(CHECKOUT, "plugin/src/hosts/opencode1/host.ts"))};
export const Stall = async (input) => ({
  async event({ event }) {
    if (event.type !== "session.idle" || globalThis.hasStalled) return;
    globalThis.hasStalled = true;
    const host = new OpenCode1Host(input, {}, () => {});
    const tell = (text) => host.notify(event.properties.sessionID, { level: "info", text });
    await tell("Before");
    await new Promise((resolve) => setTimeout(resolve, 500));
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 6500);
    await tell("After").catch((error) => tell("After " + error.message));
  },
});`;

test("a call to OpenCode 1 is not lost with a connection that went stale during a stall", async () => {
  const stalling = tempFolder();
  writeFiles(stalling, { "index.js": STALLING, "package.json": '{"name": "stall", "type": "module"}' });
  const host = await hosts[0].start({ plugins: [stalling] });
  onTestFinished(() => host.stop());
  const chat = await (await host.project()).conversation(["Hello"]);
  await chat.say("Hello");
  expect((await chat.notice(/^After/)).message).toBe("After");
});
