import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, expect, test } from "vitest";
import { userGit } from "../support/folders.ts";
import { binaryOf, start } from "./cli-support.ts";
import { CHECKOUT } from "./harness/index.ts";
import { install, installTarball } from "./harness/package.ts";
import { done, ending, lengthy, onEachOpenCode, prompts } from "./support.ts";

const SOURCES = ["tarball", "git"];
const CHECK = `node -e "require('fs').statSync('made.txt')"`;

/** One false claim, then the work. */
const SCRIPT = [done("Make it"), { write: { path: "made.txt", content: "" } }, lengthy(done("Make it"))];

let outside: string;
let fromTarball: string;
const gitUrl = () => `git+${pathToFileURL(join(outside, "repository"))}`;

/** One as a global command, and one as a dependency, whose libraries lie beside it. */
const BINS = { tarball: "tarball/bin/auto-loop", git: "git/node_modules/.bin/auto-loop" };

/** From a repository of the files as they are now, committed or not. */
async function installGit() {
  const repository = join(outside, "repository");
  const files = userGit(CHECKOUT, "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0");
  for (const file of files.filter((one) => one && existsSync(join(CHECKOUT, one))))
    cpSync(join(CHECKOUT, file), join(repository, file));
  userGit(repository, "init");
  userGit(repository, "add", "--all");
  userGit(repository, "commit", "-m", "Release");
  await install(join(outside, "git"), gitUrl());
}

beforeAll(async () => {
  outside = realpathSync(mkdtempSync(join(tmpdir(), "auto-loop-install-")));
  [fromTarball] = await Promise.all([installTarball(join(outside, "tarball")), installGit()]);
});
afterAll(() => rmSync(outside, { recursive: true, force: true }));

async function expectProvedLoop(project) {
  const chat = await project.conversation(SCRIPT);
  await chat.command("/auto-loop Make the file");
  await ending(chat, { status: "completed" });
  expect(prompts(chat)).toHaveLength(3);
  expect(prompts(chat)[1]).toMatch(/refused.*made\.txt/s);
}

/** The installs above have filled npm's cache, from which an offline host gets the libraries of a git spec. */
const npmCache = Object.fromEntries(
  ["cache", "registry"].map((key) => [
    `npm_config_${key}`,
    execFileSync("npm", ["config", "get", key], { encoding: "utf8" }).trim(),
  ]),
);

onEachOpenCode(
  "installed outside the checkout",
  ({ host }) => {
    const command = (source, project, ...args) =>
      start(host(), project.directory, [join(outside, BINS[source]), ...args]).ended;
    const settings = { ".opencode/auto-loop.json": JSON.stringify({ verify: CHECK }) };

    test.each(SOURCES)("the command from the %s runs a loop", async (source) => {
      const project = await host().project();
      project.others.script(SCRIPT);
      const flags = ["--verify", CHECK, "--opencode", binaryOf(host())];
      expect(await command(source, project, "run", "Make the file", ...flags)).toMatchObject({
        code: 0,
        stdout: expect.stringContaining("completed"),
      });
      expect(prompts(project.others)).toHaveLength(3);
    });

    test("the plugin from the tarball loads", async () => {
      await expectProvedLoop(await host().project({ files: settings, config: { plugin: [fromTarball] } }));
    });

    test("the host installs the plugin from the git URL that init --from names", async () => {
      const project = await host().project({ files: settings });
      expect((await command("git", project, "init", "--from", gitUrl())).code).toBe(0);
      expect(project.exists(".opencode/auto-loop/plugin")).toBe(false);
      await expectProvedLoop(project);
    });

    test("after init and a commit, a teammate's clone has /auto-loop with the project's tests", async () => {
      const origin = await host().project({
        files: {
          "package.json": JSON.stringify({ scripts: { test: CHECK } }),
          ".gitignore": "node_modules\ndist\n",
          // As OpenCode 1 writes it.
          ".opencode/.gitignore": "node_modules\npackage.json\npackage-lock.json\nbun.lock\n.gitignore\n",
        },
      });
      expect((await command("tarball", origin, "init")).code).toBe(0);
      origin.git("add", "--all");
      origin.git("commit", "--message", "Add Auto Loop");
      const clone = origin.subfolder(`${origin.directory}-clone`);
      clone.git("clone", origin.directory, ".");
      await expectProvedLoop(clone);

      // The same release makes the same copy, however it was installed.
      expect((await command("git", clone, "init")).stdout).toContain("is up to date");
      expect(clone.git("status", "--porcelain")).toBe("?? made.txt\n");
    });
  },
  { plugins: [], env: npmCache },
);
