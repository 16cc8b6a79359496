import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { checkLoading, checkVersion } from "../../../src/cli/team/doctor/host.ts";
import { describeDiagnoses, diagnose } from "../../../src/cli/team/doctor/index.ts";
import { checkRivals } from "../../../src/cli/team/doctor/rivals.ts";
import { commands } from "../../../src/runtime/catalog.ts";
import { tempFolder } from "../../support/folders.ts";
import { startInbox } from "../../support/inbox.ts";

afterEach(() => void vi.unstubAllEnvs());

/** What doctor says with no OpenCode to ask. The user's own folder is `home/opencode`. */
async function report(files, options = {}) {
  const root = tempFolder(files);
  vi.stubEnv("XDG_CONFIG_HOME", join(root, "home"));
  vi.stubEnv("XDG_STATE_HOME", tempFolder());
  const text = describeDiagnoses(await diagnose(root, { opencode: join(root, "absent"), ...options }));
  return text.replaceAll(root, "").replaceAll("\\", "/");
}

test("a missing OpenCode is a problem, and the files are still checked", async () => {
  const text = await report({
    ".opencode/auto-loop.json": '{"verify":"npm test"}',
    ".opencode/agent-loop/rule_green.json": "{}",
    "opencode.json": '{"plugin":["loopback-auth","./loop-project/tools/lint/index.js"]}',
  });
  expect(text).toMatch(/^problem +Without OpenCode.*\n +Fix: .*Install OpenCode/);
  expect(text).toContain("done is checked by: npm test");
  expect(text).toContain("1 rule: green");
  expect(text).toMatch(/\n1 problem\.$/);
});

test.each([
  [{ ".opencode/auto-loop.json": '{"maxIteration":3}' }, /problem .*auto-loop\.json: unknown key.*maxIterations/],
  [{ "opencode.json": '{"plugin":[["./auto-loop/plugin",{"stall":-1}]]}' }, /problem +the plugin's options: stall/],
  [{ ".opencode/agent-loop/rule_a.json": '{"budget":{"maxTurns":0}}' }, /problem .*rule_a\.json: budget\.maxTurns/],
  [{ "opencode.jsonc": "{\n,}" }, /problem +\/opencode\.jsonc, line 2/],
  [{ "home/opencode/command/loop.md": "" }, /problem +\/home\/opencode\/command\/loop\.md replaces our \/loop\./],
  [{ "opencode.json": '{"command":{"chronoloop":{}}}' }, /problem +"command\.chronoloop" in \/opencode\.json/],
  [{ "opencode.json": '{"plugin":["auto-loop"]}' }, /warning +"auto-loop" in .* another loop plugin/],
  [{ "opencode.json": '{"plugins":[{"package":"ralph@1"}]}' }, /warning +"ralph@1" in .* another loop plugin/],
  [{ ".opencode/plugins/agent-loop.js": "" }, /warning .*agent-loop\.js looks like another loop plugin/],
  [
    {
      "home/opencode/opencode.json": '{"plugin":["./auto-loop/plugin"]}',
      ".opencode/opencode.json": '{"plugin":["./auto-loop/plugin"]}',
    },
    /warning +The plugin is named more than once/,
  ],
  [
    { ".opencode/auto-loop/manifest.json": '{"version":"0.0.1"}', ".opencode/auto-loop/plugin/package.json": "{}" },
    /warning .* is Auto Loop 0\.0\.1/,
  ],
])("names the fault in %j, with a fix", async (files, diagnosis) => {
  expect(await report(files)).toMatch(new RegExp(`${diagnosis.source}.*\n +Fix: \\S`));
});

test.each([
  ["1.19.5", "ok"],
  ["1.100.0", "ok"],
  ["1.9.9", "warning"],
  ["2.1.2", "problem"],
  ["2.2.0", "warning"],
  ["2.10.0", "ok"],
])("OpenCode %s is %s", (version, level) => {
  expect(checkVersion({ binary: "opencode", version, major: Number(version[0]) }).level).toBe(level);
});

test("somebody else's command of our name is not taken for the plugin, and is named when it wins", () => {
  const theirs = { name: "loop", description: "Their loop" };
  expect(checkLoading([theirs], []).level).toBe("problem");
  const listed = [theirs, ...commands().filter(({ name }) => name !== "loop")];
  expect(checkRivals({ folders: [], configs: [], major: 2, listed })).toMatchObject([
    { level: "warning", text: expect.stringContaining("Their loop") },
  ]);
});

test("it names what runs while the user is away, and --notify sends a trial message", async () => {
  const { posts, url } = await startInbox();
  const files = {
    "home/opencode/auto-loop.json": JSON.stringify({ notify: `${url}/topic`, onStop: "a", onWait: "b" }),
  };
  expect(await report(files)).toMatch(/onStop runs `a`.*onWait runs `b`.*Notifies: 127/s);
  expect(posts).toEqual([]);
  expect(await report(files, { notify: true })).toContain("A trial message went to 127.0.0.1");
  expect(posts).toMatchObject([{ path: "/topic", body: expect.stringContaining("trial message") }]);
  expect(await report({}, { notify: true })).toContain('"notify" is not set');
  expect(await report({ "home/opencode/auto-loop.json": '{"notify":"ntfy.sh/a"}' })).toContain(
    'notify must be "desktop"',
  );
});
