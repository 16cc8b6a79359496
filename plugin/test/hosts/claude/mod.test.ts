import { readFileSync, statSync } from "node:fs";
import { request } from "node:http";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { PACKAGE } from "../../../src/cli/version.ts";
import { Channel } from "../../../src/hosts/claude/mod/child/channel.ts";
import { withOurNames } from "../../../src/hosts/claude/mod/hooks/names.ts";
import { STILL_AT_WORK } from "../../../src/hosts/claude/mod/hooks/protocol.ts";
import { jsonSchemaOf, TOOLS } from "../../../src/runtime/catalog.ts";
import { PACKAGE_ROOT } from "../../../src/system/package.ts";

const MOD = join(PACKAGE_ROOT, "plugin/src/hosts/claude/mod");

// `npx vitest run claude/mod -u` rewrites the copy.
test("the mod offers the catalog's tools", async () => {
  const tools = Object.entries(TOOLS).map(([name, { description, input }]) => ({
    ...{ name, description },
    inputSchema: jsonSchemaOf(input),
  }));
  await expect(`${JSON.stringify(tools, null, 2)}\n`).toMatchFileSnapshot(join(MOD, "tools.json"));
});

test("the plugin's manifest is of this release", () => {
  const { name, version, description } = PACKAGE;
  const manifest = JSON.parse(readFileSync(join(PACKAGE_ROOT, ".claude-plugin/plugin.json"), "utf8"));
  expect(manifest).toMatchObject({ name, version, description });
});

test.each([
  ["Esc pauses; /loop stop ends it.", "Esc pauses; /loop-run stop ends it."],
  ["/loop 5m <prompt>\n/loop", "/loop-run 5m <prompt>\n/loop-run"],
  ["/loop-list, src/loop, /loop/a and /loop.md", "/loop-list, src/loop, /loop/a and /loop.md"],
])("%j is shown as %j", (notice, shown) => {
  expect(withOurNames(notice)).toBe(shown);
});

async function openChannel(engine) {
  const lines = [];
  const server = await new Channel((line) => lines.push(line)).open(engine);
  onTestFinished(() => server.close().closeAllConnections());
  const { socketPath, token } = JSON.parse(lines[0]);
  const post = (call, authorization = token) =>
    new Promise((resolve) =>
      request({ socketPath, path: "/calls", method: "POST", headers: { authorization } }, async (response) =>
        resolve([response.statusCode, await text(response)]),
      ).end(JSON.stringify(call)),
    );
  return { socketPath, post };
}

test.skipIf(process.platform === "win32")("the channel is the user's alone, and wants its token", async () => {
  const { socketPath, post } = await openChannel({ briefing: () => "Work" });
  expect(statSync(dirname(socketPath)).mode & 0o777).toBe(0o700);
  expect(await post({ id: 1, method: "briefing" }, "another")).toEqual([403, ""]);
  expect(await post({ id: 1, method: "briefing" })).toEqual([200, '{"value":"Work"}']);
});

test.skipIf(process.platform === "win32")("a slow call is asked for again, and runs once", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  let finish: (result: string) => void;
  const tool = vi.fn(() => {
    setImmediate(() => vi.runOnlyPendingTimers());
    return new Promise((resolve) => {
      finish = resolve;
    });
  });
  const { post } = await openChannel({ tool });
  expect(await post({ id: 1, method: "tool" })).toEqual([STILL_AT_WORK, ""]);
  finish("Started");
  expect(await post({ id: 1, method: "tool" })).toEqual([200, '{"value":"Started"}']);
  expect(tool).toHaveBeenCalledOnce();
});
