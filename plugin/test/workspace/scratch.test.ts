import { execFileSync, spawnSync } from "node:child_process";
import {
  chmodSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
} from "node:fs";
import { delimiter, dirname, join, relative } from "node:path";
import { beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { inScratchCopy } from "../../src/workspace/scratch.ts";
import { Workspace } from "../../src/workspace/workspace.ts";
import { readText, tempFolder, tempRepository, writeFiles } from "../support/folders.ts";

const posixTest = test.skipIf(process.platform === "win32");
const IGNORING = { ".gitignore": "built\n.env\nvendor\n", "src/a.js": "source" };

let temporary: string;
beforeEach(() => {
  temporary = tempFolder();
  for (const name of ["TMPDIR", "TEMP"]) vi.stubEnv(name, temporary);
  onTestFinished(() => void vi.unstubAllEnvs());
});
const scratchFolders = () => readdirSync(temporary).filter((name) => name.startsWith("auto-loop-scratch-"));

/** A project with these files beside its commit, and a way to run in a copy of it, as one loop does. */
function project(files = {}) {
  const root = tempRepository(IGNORING);
  writeFiles(root, files);
  const workspace = new Workspace(root, tempFolder());
  const loop = new AbortController();
  onTestFinished(async () => {
    loop.abort();
    await vi.waitUntil(() => scratchFolders().length === 0, 10_000);
  });
  const inCopy = async (use, keepUntil = loop.signal) => {
    const present = await workspace.snapshot();
    return inScratchCopy(workspace, { snapshot: present, present, keepUntil }, async (...given) => use(...given));
  };
  return { root, inCopy, loop };
}

function link(folder, path, target) {
  mkdirSync(dirname(join(folder, path)), { recursive: true });
  symlinkSync(target, join(folder, path), "junction");
}

/** Every entry, with its bytes or where it leads. */
function contentsOf(folder) {
  const entries = readdirSync(folder, { withFileTypes: true }).filter(({ name }) => name !== ".git");
  const read = (entry, path = join(folder, entry.name)) =>
    entry.isDirectory() ? contentsOf(path) : entry.isFile() ? readFileSync(path, "utf8") : readlinkSync(path);
  return Object.fromEntries(entries.map((entry) => [entry.name, read(entry)]));
}

test("a generator that writes beside its own real path changes only the copy", async () => {
  const generate = `const { writeFileSync } = require("fs");
    for (const path of ["../.prisma/client/index.js", "../@prisma/client/index.js", "engine"])
      writeFileSync(require("path").join(__dirname, path), "from the old code");`;
  const { root, inCopy } = project({
    "node_modules/prisma/index.js": generate,
    "node_modules/.prisma/client/index.js": "real",
    "node_modules/@prisma/client/index.js": "real",
  });
  const before = contentsOf(root);
  await inCopy((copy) => {
    execFileSync(process.execPath, ["-e", 'require("prisma")'], { cwd: copy });
    expect(readText(copy, "node_modules/.prisma/client/index.js")).toBe("from the old code");
  });
  expect(contentsOf(root)).toEqual(before);
});

test.each(["node_modules/a", "app/node_modules/a", ".venv/lib/a", "vendor/a", "built"])(
  "a write in %s stays in the copy",
  async (folder) => {
    const { root, inCopy } = project({ [`${folder}/file`]: "real" });
    const before = contentsOf(root);
    await inCopy((copy) => {
      expect(readText(copy, `${folder}/file`)).toBe("real");
      writeFiles(copy, { [`${folder}/file`]: "changed", [`${folder}/new`]: "" });
    });
    expect(contentsOf(root)).toEqual(before);
  },
);

describe.skipIf(process.platform === "win32").each([
  ["an ignored link", "node_modules/linked"],
  ["a link in the snapshot", "src/linked"],
])("%s", (_, path) => {
  const near = (root, to) => relative(dirname(join(root, path)), to);

  test.each([
    ["a relative path", (root) => near(root, join(root, "lib"))],
    ["its full path", (root) => join(root, "lib")],
    [
      "way of a link outside",
      (root, outside) => {
        link(outside, "back", root);
        return join(outside, "back/lib");
      },
    ],
  ])("into the project by %s leads into the copy", async (_, target) => {
    const { root, inCopy } = project({ "lib/file": "real" });
    link(root, path, target(root, tempFolder()));
    for (const _run of [1, 2]) await inCopy((copy) => expect(realpathSync(join(copy, path))).toBe(join(copy, "lib")));
  });

  test.each([
    ["a folder, by its full path", (_root, outside) => outside, "/file"],
    ["a folder, by a relative path", near, "/file"],
    ["a file", (_root, outside) => join(outside, "file"), ""],
  ])("out of the project to %s, reads the same and takes no write there", async (_, target, rest) => {
    const { root, inCopy } = project();
    const outside = tempFolder({ file: "real" });
    link(outside, "itself", outside);
    link(root, path, target(root, outside));
    for (const _run of [1, 2])
      await inCopy((copy) => {
        expect(readText(copy, path + rest)).toBe("real");
        writeFiles(copy, { [path + rest]: "changed" });
      });
    expect(readText(outside, "file")).toBe("real");
  });

  test("to a file of the project that is yet to be made makes it in the copy", async () => {
    const { root, inCopy } = project();
    link(root, path, join(root, "later"));
    await inCopy((copy) => {
      writeFiles(copy, { [path]: "made" });
      expect(readText(copy, "later")).toBe("made");
    });
    expect(existsSync(join(root, "later"))).toBe(false);
  });

  test("to a folder that holds the project is left out", async () => {
    const { root, inCopy } = project();
    link(root, path, dirname(root));
    await inCopy((copy) => expect(existsSync(join(copy, path))).toBe(false));
  });
});

posixTest("a node_modules that is itself a link is copied, with the links inside it", async () => {
  const { root, inCopy } = project();
  const shared = tempFolder({ "tool/cli.js": "real" });
  link(shared, ".bin/tool", "../tool/cli.js");
  link(root, "node_modules", shared);
  await inCopy((copy) =>
    expect(realpathSync(join(copy, "node_modules/.bin/tool"))).toBe(join(copy, "node_modules/tool/cli.js")),
  );
});

posixTest("a virtual environment's launchers, editable installs and variables lead into the copy", async () => {
  const { root, inCopy } = project();
  writeFiles(root, {
    ".venv/bin/tool": `#!/bin/sh\ncat ${root}/.venv/lib/app.pth\n`,
    ".venv/lib/app.pth": `${root}/src`,
    ".venv/lib/data.txt": root,
  });
  chmodSync(join(root, ".venv/bin/tool"), 0o755);
  link(root, ".venv/bin/python", process.execPath);
  vi.stubEnv("PATH", join(root, ".venv/bin") + delimiter + process.env.PATH);
  for (const _run of [1, 2])
    await inCopy((copy, { env }) => {
      expect(execFileSync("tool", { env: { ...process.env, ...env }, encoding: "utf8" })).toBe(`${copy}/src`);
      expect(readlinkSync(join(copy, ".venv/bin/python"))).toBe(process.execPath);
      expect(readText(copy, ".venv/lib/data.txt")).toBe(root);
    });
});

test("caches are left out, but not a package's own files of such a name", async () => {
  const paths = ["node_modules/.cache/a", "src/__pycache__/a.pyc", "node_modules/a/.cache/engine"];
  const { inCopy } = project(Object.fromEntries(paths.map((path) => [path, ""])));
  expect(await inCopy((copy) => paths.filter((path) => existsSync(join(copy, path))))).toEqual(paths.slice(2));
});

describe("the next run", () => {
  const PACKAGES = Object.fromEntries(
    ["same", "edited", "disguised", "deleted", "swapped/file", "locked/file"].map((name) => [
      `node_modules/a/${name}`,
      "real",
    ]),
  );

  // A file that has only just been written is never trusted to be unchanged.
  beforeEach(() => {
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 60_000 });
    onTestFinished(() => void vi.useRealTimers());
  });

  function withOldPackages() {
    const made = project(PACKAGES);
    for (const path of Object.keys(PACKAGES)) utimesSync(join(made.root, path), 1e9, 1e9);
    return made;
  }

  test("has another path, and copies no file again that is as it was", async () => {
    const { inCopy } = withOldPackages();
    const look = (copy) => ({ copy, changedAt: statSync(join(copy, "node_modules/a/same"), { bigint: true }).ctimeNs });
    const [first, second] = [await inCopy(look), await inCopy(look)];
    expect(second.copy).not.toBe(first.copy);
    expect(second.changedAt).toBe(first.changedAt);
    expect(scratchFolders()).toHaveLength(1);
  });

  test("sees nothing of what the last one did, and follows none of its links", async () => {
    const { root, inCopy } = withOldPackages();
    const before = contentsOf(root);
    await inCopy((copy) => {
      const folder = join(copy, "node_modules/a");
      writeFiles(folder, { edited: "fake", disguised: "fake", deleted: null, "new/file": "", "swapped/file": null });
      utimesSync(join(folder, "disguised"), 1e9, 1e9);
      rmSync(join(folder, "swapped"), { recursive: true });
      link(folder, "swapped", join(root, "src"));
      writeFiles(copy, { "src/a.js": "fake", "src/generated.js": "", "built/out": "", "../beside": "" });
    });
    await inCopy((copy) => {
      expect(contentsOf(copy)).toEqual(before);
      expect(readdirSync(dirname(copy))).toHaveLength(1);
    });
    expect(contentsOf(root)).toEqual(before);
  });

  test("sees what has changed in the real folder", async () => {
    const { root, inCopy } = withOldPackages();
    await inCopy(() => {});
    writeFiles(join(root, "node_modules"), { "a/edited": "next", "a/deleted": null, "b/index.js": "", "a/same": null });
    renameSync(join(root, "node_modules/a/swapped"), join(root, "node_modules/a/same"));
    expect(await inCopy(contentsOf)).toEqual(contentsOf(root));
  });

  posixTest("starts afresh if the last one left a folder that can't be emptied", async () => {
    const { root, inCopy } = withOldPackages();
    await inCopy((copy) => {
      writeFiles(copy, { "node_modules/a/locked/file": "fake" });
      chmodSync(join(copy, "node_modules/a/locked"), 0o555);
    });
    expect(await inCopy(contentsOf)).toEqual(contentsOf(root));
    execFileSync("chmod", ["-R", "u+w", temporary]);
    for (const name of scratchFolders()) rmSync(join(temporary, name), { recursive: true });
  });

  test("has a copy of its own while another is under way", async () => {
    const { root, inCopy } = withOldPackages();
    await inCopy(() => {});
    await inCopy(async (copy) => {
      writeFiles(copy, { "node_modules/a/edited": "fake" });
      expect(await inCopy(contentsOf)).toEqual(contentsOf(root));
      expect(readText(copy, "node_modules/a/edited")).toBe("fake");
    });
    expect(scratchFolders()).toHaveLength(1);
  });
});

test("a copy goes when its loop stops, and at once if that has stopped already", async () => {
  const { inCopy, loop } = project();
  const copy = await inCopy((directory) => directory);
  expect(lstatSync(copy).isDirectory()).toBe(true);
  loop.abort();
  await vi.waitUntil(() => scratchFolders().length === 0, 10_000);
  await expect(inCopy(() => Promise.reject(new Error("stopped")))).rejects.toThrow("stopped");
  expect(scratchFolders()).toEqual([]);
});

test("the copies of a process that was killed are removed, and those of a living one are not", async () => {
  const [dead, living] = [spawnSync(process.execPath, ["-e", "0"]).pid, process.ppid].map(
    (pid) => `auto-loop-scratch-${pid}-abcdef`,
  );
  writeFiles(temporary, { [`${dead}/file`]: "", [`${living}/file`]: "" });
  await project().inCopy(() => {}, AbortSignal.abort());
  expect(scratchFolders()).toEqual([living]);
  rmSync(join(temporary, living), { recursive: true });
});
