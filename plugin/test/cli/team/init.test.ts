import { existsSync, readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { afterEach, describe, expect, test, vi } from "vitest";
import { init } from "../../../src/cli/team/init.ts";
import { gitSpec } from "../../../src/cli/team/specs.ts";
import { parseJson } from "../../../src/options/validate.ts";
import { digest } from "../../../src/system/text.ts";
import { readText, tempFolder, tempRepository, userGit, writeFiles } from "../../support/folders.ts";

const COPY = ".opencode/auto-loop/plugin";
const SERVER = `${COPY}/plugin/src/bundle/server.js`;
const GOAL = `${COPY}/templates/prompts/goal.liquid`;
const SKILL = ".opencode/skills/auto-loop/SKILL.md";
const MANIFEST = ".opencode/auto-loop/manifest.json";
const from = "https://example.com/team/loops.git#v1";
const FROM_SPEC = `auto-loop@git+${from}`;

const json = (root, path) => parseJson(readText(root, path), path);
const status = (root) => userGit(root, "status", "--porcelain", "--ignored");
const filesIn = (folder) =>
  readdirSync(folder, { recursive: true }).filter((path) => statSync(join(folder, path)).isFile());

async function committedSetUp(files = {}) {
  const root = tempRepository({ "README.md": "", ...files });
  await init(root);
  userGit(root, "add", "--all");
  userGit(root, "commit", "-m", "Add Auto Loop");
  return root;
}

/** Makes it look as if another release had written `files`. */
function asRelease(root, version, files) {
  const manifest = json(root, MANIFEST);
  for (const [path, text] of Object.entries(files)) manifest.files[path] = digest(text);
  writeFiles(root, { ...files, [MANIFEST]: JSON.stringify({ ...manifest, version }) });
}

afterEach(() => void vi.unstubAllEnvs());

describe("a first run", () => {
  test("sets up the repository's root, from any folder in it", async () => {
    const root = tempRepository({ "package.json": '{"scripts":{"test":"vitest run"}}', "web/index.html": "" });
    expect(await init(join(root, "web"))).toContain('done only when "npm test" passes');
    expect(json(root, ".opencode/opencode.json").plugin).toEqual(["./auto-loop/plugin"]);
    expect(json(root, ".opencode/tui.json").plugin).toEqual(["./auto-loop/plugin"]);
    expect(json(root, ".opencode/auto-loop.json")).toEqual({ verify: "npm test" });
    expect(readText(root, SKILL)).toContain("name: auto-loop");
    expect(filesIn(join(root, ".opencode")).filter((path) => /skills.loop/.test(path))).toEqual([]);
  });

  test("makes a small copy that survives the usual ignore files, and that a CRLF clone sees as unedited", async () => {
    const root = await committedSetUp({
      ".gitignore": "node_modules\ndist\n*.js\nbundle\n.gitattributes\n",
      ".opencode/.gitignore": "node_modules\npackage.json\n.gitignore\n",
    });
    const clone = tempFolder();
    userGit(clone, "clone", "--config", "core.autocrlf=true", root, ".");
    const files = filesIn(join(clone, COPY));
    expect(files).toEqual(filesIn(join(root, COPY)));
    expect(files.reduce((sum, path) => sum + statSync(join(clone, COPY, path)).size, 0)).toBeLessThan(2e6);
    expect(readText(clone, `${COPY}/LICENSES.txt`)).toMatch(/== zod [\d.]+ \(MIT\) ==\n\nMIT License/);
    expect(readText(clone, SKILL)).toContain("\r\n");
    expect(await init(clone)).not.toContain("keep");
    expect(status(clone)).toBe("");
  });

  test("says so when git ignores the set-up", async () => {
    expect(await init(tempRepository({ ".gitignore": ".opencode/\n" }))).toContain(`git add --force ${COPY} ${SKILL}`);
  });

  test("--dry-run lists the changes and makes none", async () => {
    const root = tempRepository({ "opencode.json": "{}" });
    expect(await init(root, { dryRun: true })).toMatch(/^Would set up.*create .opencode.*update opencode\.json/s);
    expect(status(root)).toBe("");
  });

  test("--global writes to the user's folder only, and sets no check for all projects", async () => {
    const [root, config] = [tempRepository({ "go.mod": "" }), tempFolder()];
    vi.stubEnv("XDG_CONFIG_HOME", config);
    await init(root, { global: true });
    expect(readdirSync(join(config, "opencode"))).toEqual(["auto-loop", "opencode.json", "skills", "tui.json"]);
    expect(status(root)).toBe("");
  });
});

describe("the config", () => {
  test.each([
    [
      "comments and trailing commas",
      '{\n  // Ours\n  "plugin": [\n    "a", // why a\n  ],\n  "share": "manual", /* x */\n}\n',
    ],
    ["a comment on the last entry", '{\n  "plugin": [\n    "a" // why a\n  ]\n}\n'],
    ["a comment on the last key", '{\n    "share": "manual" // why\n}\n'],
    ["a BOM, CRLF and tabs", '\uFEFF{\r\n\t// Ours\r\n\t"plugin": [\r\n\t\t"a", // why a\r\n\t],\r\n}\r\n'],
    ["nothing", ""],
    ["a list that is only a comment", '{\n  "plugin": [\n    // "a"\n  ]\n}\n'],
  ])("keeps %s", async (_, text) => {
    const root = tempFolder({ "opencode.jsonc": text });
    await init(root, { from });
    const after = readText(root, "opencode.jsonc");
    const [was, is] = [text, after].map((one) => parseJson(one.replace("\uFEFF", ""), "config"));
    expect(is).toEqual({ ...was, plugin: [...(was.plugin ?? []), FROM_SPEC] });
    const withoutCommas = (one) => one.replaceAll(",", "").split("\n");
    expect(withoutCommas(after)).toEqual(expect.arrayContaining(withoutCommas(text).filter(Boolean)));
    expect(/(?<!\r)\n/.test(after)).toBe(!text.includes("\r"));
  });

  test("names the plugin once, with its options, across a change to --from and back", async () => {
    const root = await committedSetUp({ "opencode.json": `{"plugin":[["${FROM_SPEC}",{"stall":2}],"other"]}` });
    expect(json(root, "opencode.json").plugin).toEqual([[`./${COPY}`, { stall: 2 }], "other"]);
    await init(root, { from });
    expect(json(root, "opencode.json").plugin).toEqual([[FROM_SPEC, { stall: 2 }], "other"]);
    expect(json(root, ".opencode/tui.json").plugin).toEqual([FROM_SPEC]);
    expect(existsSync(join(root, COPY))).toBe(false);
  });

  test.each([
    [{ "opencode.json": '{\n"plugin": [“a”]}' }, /opencode\.json, line 2: curly quotes/],
    [{ "tui.json": '{"plugin": "a"}' }, /tui\.json: plugin must be a list/],
    [{ ".opencode/auto-loop.json": "{verify" }, /auto-loop\.json, line 1/],
  ])("a broken file is refused before anything is written: %j", async (files, message) => {
    const root = tempRepository(files);
    await expect(init(root)).rejects.toThrow(message);
    expect(status(root)).toBe("");
  });
});

describe("a later run", () => {
  test("replaces what an older release wrote, and removes what it left", async () => {
    const root = await committedSetUp();
    const oldChunk = `${COPY}/plugin/src/bundle/server-OLD.js`;
    asRelease(root, "0.0.1", { [SERVER]: "old", [GOAL]: "old", [SKILL]: "old", [oldChunk]: "old" });
    await init(root);
    expect(status(root)).toBe("");
  });

  test("keeps every edited or added file, run after run", async () => {
    const root = await committedSetUp({ "go.mod": "" });
    asRelease(root, "0.0.1", { [SERVER]: "old" });
    const edits = { [GOAL]: "Ours", [SKILL]: "Ours", [`${COPY}/notes.md`]: "Ours", ".opencode/auto-loop.json": "{}" };
    writeFiles(root, edits);
    for (const output of [await init(root), await init(root)]) expect(output).toContain(`keep   ${SKILL} (edited`);
    for (const [path, text] of Object.entries(edits)) expect(readText(root, path)).toBe(text);
    expect(readText(root, SERVER)).not.toBe("old");

    rmSync(join(root, SKILL));
    await init(root);
    expect(readText(root, SKILL)).toContain("name: auto-loop");
  });

  test("mixes nothing new into a copy whose code was edited", async () => {
    const root = await committedSetUp();
    asRelease(root, "0.0.1", { [GOAL]: "old" });
    writeFiles(root, { [SERVER]: "patched" });
    expect(await init(root)).toContain("its code was edited");
    expect([readText(root, SERVER), readText(root, GOAL)]).toEqual(["patched", "old"]);
    expect(json(root, MANIFEST).version).toBe("0.0.1");
  });

  test("refuses to take a newer set-up back", async () => {
    const root = await committedSetUp();
    asRelease(root, "100.0.0", {});
    await expect(init(root)).rejects.toThrow(/100\.0\.0 is set up here/);
  });
});

describe("--skills-dir", () => {
  test.each([
    [undefined, { skill: { loop: "deny" } }],
    ["ask", { "*": "ask", skill: { loop: "deny" } }],
    [{ skill: "ask" }, { skill: { "*": "ask", loop: "deny" } }],
    [{ skill: { loop: "allow" } }, { skill: { loop: "allow" } }],
  ])("writes both skills, and turns the permission %j into %j", async (permission, expected) => {
    const root = tempFolder({ "opencode.json": JSON.stringify({ permission }) });
    await init(root, { from, skillsDir: ".claude/skills" });
    expect(readdirSync(join(root, ".claude/skills"))).toEqual(["auto-loop", "loop"]);
    expect(JSON.stringify(json(root, "opencode.json").permission)).toBe(JSON.stringify(expected));
  });

  test("refuses OpenCode's own folder, and a file", async () => {
    await expect(init(tempFolder({ "AGENTS.md": "" }), { skillsDir: "AGENTS.md" })).rejects.toThrow(/is a file/);
    await expect(init(tempFolder({ ".agents": "" }), { skillsDir: ".agents/skills" })).rejects.toThrow(/is a file/);
    await expect(init(tempFolder(), { skillsDir: ".opencode/skills/" })).rejects.toThrow(/other than OpenCode/);
  });
});

test.each([
  ["git@example.com:team/loops.git", "auto-loop@git+ssh://git@example.com/team/loops.git"],
  ["git+file:///srv/loops", "auto-loop@git+file:///srv/loops"],
  ["github:team/loops#v1", "auto-loop@git+https://github.com/team/loops#v1"],
])("--from %s", (typed, spec) => {
  expect(gitSpec(typed)).toBe(spec);
});

test.each([
  ["auto-loop", /needs a git URL/],
  ["../loops", /needs a git URL/],
  ["https://me:secret@example.com/loops.git", /holds a password/],
])("--from %s is refused", (typed, message) => {
  expect(() => gitSpec(typed)).toThrow(message);
});

describe("for Claude Code", () => {
  const host = "claude";

  test("writes the mod and the settings, and nothing the second time", async () => {
    const root = tempRepository({ Makefile: "test:\n" });
    await init(root, { host });
    expect(json(root, ".claude/auto-loop.json")).toEqual({ verify: "make test" });
    expect(json(root, ".claude/skills/auto-loop-plugin/.claude-plugin/plugin.json").name).toBe("auto-loop");
    expect(status(root)).toBe("?? .claude/");
    expect(await init(root, { host })).toContain("is up to date");
  });

  test("leaves the settings to OpenCode's file, where the team has one", async () => {
    const root = tempRepository({ Makefile: "test:\n", ".opencode/auto-loop.json": "{}" });
    expect(await init(root, { host })).toContain('Add "verify": "make test" to .opencode/auto-loop.json');
    expect(existsSync(join(root, ".claude/auto-loop.json"))).toBe(false);
  });

  test.each([{ from }, { skillsDir: ".agents/skills" }])("refuses %j", async (options) => {
    await expect(init(tempFolder(), { host, ...options })).rejects.toThrow("goes with OpenCode");
  });
});
