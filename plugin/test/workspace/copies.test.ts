import { existsSync, lstatSync, realpathSync, statSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { copyInto, copySettings, listDependencies } from "../../src/workspace/copies.ts";
import { findWayBack } from "../../src/workspace/way-back.ts";
import { readText, tempFolder, tempRepository, userGit, writeFiles } from "../support/folders.ts";

const link = (target, ...path) => symlinkSync(target, join(...path), "junction");

describe("what a worktree is given", () => {
  test("each package's node_modules, and what is both listed and ignored", async () => {
    const root = tempRepository({
      ".gitignore": "node_modules\n.env*\ncache/\n",
      ".worktreeinclude": ".env\ndraft\ncache/models/\n",
      "web/index.js": "",
    });
    const loose = [
      "node_modules/a",
      "web/node_modules/b",
      "web/.env",
      ".env.prod",
      "draft",
      "cache/models/m",
      "cache/x",
    ];
    writeFiles(root, Object.fromEntries(loose.map((path) => [path, ""])));
    const worktree = tempFolder();
    await copyInto(worktree, root, await listDependencies(root));
    expect(loose.filter((path) => existsSync(join(worktree, path)))).toEqual([
      "node_modules/a",
      "web/node_modules/b",
      "web/.env",
      "cache/models/m",
    ]);
  });

  test("the settings that no commit holds, without Claude Code's own worktrees", async () => {
    const root = tempRepository({ file: "" });
    const loose = ["opencode.json", "AGENTS.md", ".claude/settings.local.json", ".claude/worktrees/x/file", "draft.md"];
    writeFiles(root, Object.fromEntries(loose.map((path) => [path, ""])));
    const worktree = tempFolder();
    await copySettings(worktree, root);
    expect(loose.filter((path) => existsSync(join(worktree, path)))).toEqual(loose.slice(0, 3));
  });

  test("settings that are edited or only staged, but not edits to committed instructions", async () => {
    const committed = { "opencode.json": "old", "AGENTS.md": "old", "index.js": "old" };
    const [root, worktree] = [tempRepository(committed), tempFolder(committed)];
    const paths = ["opencode.json", ".pi/auto-loop.json", "AGENTS.md", "index.js"];
    writeFiles(root, Object.fromEntries(paths.map((path) => [path, "new"])));
    userGit(root, "add", ".pi");
    await copySettings(worktree, root);
    expect(paths.map((path) => readText(worktree, path))).toEqual(["new", "new", "old", "old"]);
  });

  test("a node_modules that is a link becomes a copy, with its files' times", async () => {
    const [root, shared, worktree] = [tempFolder(), tempFolder({ "dep/index.js": "old" }), tempFolder()];
    const longAgo = new Date(1e12);
    utimesSync(join(shared, "dep/index.js"), longAgo, longAgo);
    link(shared, root, "node_modules");
    await copyInto(worktree, root, ["node_modules"]);
    expect(statSync(join(worktree, "node_modules/dep/index.js")).mtime).toEqual(longAgo);
    writeFiles(worktree, { "node_modules/dep/index.js": "new" });
    expect(lstatSync(join(worktree, "node_modules")).isDirectory()).toBe(true);
    expect(readText(shared, "dep/index.js")).toBe("old");
  });

  test("a link to a package of the project leads to the worktree's, and one that leads out still does", async () => {
    const files = { "packages/own/index.js": "" };
    const [root, worktree] = [tempFolder({ ...files, "node_modules/.keep": "" }), tempFolder(files)];
    const [outside, global] = [tempFolder(), tempFolder()];
    link(join(root, "packages/own"), root, "node_modules/absolute");
    link("../packages/own", root, "node_modules/relative");
    link(join(root, "packages/own"), global, "own");
    link(join(global, "own"), root, "node_modules/roundabout");
    link(outside, root, "node_modules/outside");
    await copyInto(worktree, root, ["node_modules"]);
    const leadsTo = (name) => realpathSync(join(worktree, "node_modules", name));
    expect(["absolute", "relative", "roundabout"].map(leadsTo)).toEqual(Array(3).fill(join(worktree, "packages/own")));
    expect(leadsTo("outside")).toBe(outside);
    expect(await findWayBack(root, worktree, [])).toBeUndefined();
  });
});

describe("a way back into the user's folder", () => {
  test("is a check that names it, but not one that names a neighbour or the worktree", async () => {
    const root = tempFolder({ "state/tree/file": "" });
    const worktree = join(root, "state/tree");
    expect(await findWayBack(root, worktree, ["true", `cd ${root} && make`])).toContain("names your folder");
    expect(await findWayBack(root, worktree, [`${root}-tools/lint`, `make -C ${worktree}`])).toBeUndefined();
  });

  test("is a search path", async () => {
    const root = tempFolder();
    vi.stubEnv("PYTHONPATH", join(root, "src"));
    onTestFinished(() => void vi.unstubAllEnvs());
    expect(await findWayBack(root, tempFolder(), [])).toMatch(/^PYTHONPATH names your folder/);
  });

  test("is a link", async () => {
    const [root, worktree] = [tempFolder({ "src/a": "" }), tempFolder()];
    link(join(root, "src"), worktree, "src");
    expect(await findWayBack(root, worktree, [])).toMatch(/^src is a link into your folder/);
  });

  test("is an editable install in a copied virtual environment", async () => {
    const root = tempFolder();
    const worktree = tempFolder({ ".venv/lib/site-packages/__editable__.app.pth": `${join(root, "src")}\n` });
    expect(await findWayBack(root, worktree, [])).toMatch(/app\.pth names your folder/);
  });

  test.skipIf(process.platform === "win32")("is an editable install of the Python on PATH", async () => {
    const root = tempFolder();
    const python = tempFolder({ "site-packages/app.pth": `${root}\n` });
    writeFileSync(join(python, "python"), `#!/bin/sh\necho "${python}/site-packages"\n`, { mode: 0o755 });
    vi.stubEnv("PATH", `${python}:${process.env.PATH}`);
    onTestFinished(() => void vi.unstubAllEnvs());
    const worktree = tempFolder({ "pyproject.toml": "" });
    expect(await findWayBack(root, worktree, ["pytest"])).toMatch(/^your Python has an editable install/);

    writeFiles(worktree, { ".venv/pyvenv.cfg": "" });
    expect(await findWayBack(root, worktree, [".venv/bin/python -m pytest"])).toBeUndefined();
    expect(await findWayBack(root, worktree, ["pytest"])).toMatch(/^your Python has an editable install/);
  });
});
