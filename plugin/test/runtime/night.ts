import { execFileSync } from "node:child_process";
import { chmodSync, existsSync } from "node:fs";
import { join } from "node:path";
import { vi } from "vitest";
import { isActive } from "../../src/engine/loop.ts";
import { readText, userGit, writeFiles } from "../support/folders.ts";
import { newFolder, open } from "./support.ts";

const WAIT = { timeout: 60_000, interval: 5 };

/** A repository with the real runtime in it. The test plays both the agent and the user. */
export class Night {
  directory = newFolder();
  it;
  #begun = 0;

  /** With no `files`, the repository has no commit. `subfolder` is where the host is opened. */
  constructor(files, { subfolder = ".", ...host } = {}) {
    this.host = { directory: join(this.directory, subfolder), freshContext: async (id) => id, ...host };
    this.git("init", "--initial-branch=main");
    for (const setting of ["user.name Tester", "user.email tester@example.com", "commit.gpgSign false"])
      this.git("config", ...setting.split(" "));
    if (files) this.commit(files, "Start");
    this.reopen();
  }

  git = (...args) => userGit(this.directory, ...args);
  sh = (command) => execFileSync("sh", ["-c", command], { cwd: this.directory, encoding: "utf8", stdio: "pipe" });
  write = (files) => writeFiles(this.directory, files);
  read = (path) => (existsSync(join(this.directory, path)) ? readText(this.directory, path) : undefined);
  status = () => this.sh("git status --porcelain");
  subjects = () => this.git("log", "--reverse", "--format=%s").split("\n");
  filesOf = (commit) => this.git("show", "--format=", "--name-only", commit).split("\n");
  until = (condition) => vi.waitUntil(condition, WAIT);

  commit(files, message) {
    this.write(files);
    this.git("add", "--", ...Object.keys(files));
    this.git("commit", "-m", message, "--no-verify", "--", ...Object.keys(files));
  }

  hook(name, script) {
    this.write({ [`.git/hooks/${name}`]: `#!/bin/sh\n${script}\n` });
    chmodSync(join(this.directory, ".git/hooks", name), 0o755);
  }

  get loop() {
    return this.it.runtime.loops("ses").at(-1);
  }

  get hasPrompt() {
    return this.it.sent.length > this.#begun;
  }

  /** The model begins on the next prompt, and this gives its text. */
  async prompt() {
    await this.until(() => this.hasPrompt || !isActive(this.loop));
    if (!this.hasPrompt) throw new Error(`No prompt came:\n${this.it.notices.at(-1)}`);
    const { promptId, text } = this.it.sent[this.#begun++];
    this.it.report({ type: "answering", promptId });
    return text;
  }

  agent(command) {
    return this.it.toolCall(() => this.sh(command), "ses", { command });
  }

  reply(text) {
    const { promptId } = this.it.sent[this.#begun - 1];
    this.it.report({ type: "turn-ended", outcome: "finished", exchanges: [{ promptId, replies: [text] }] });
  }

  async turn(command, text) {
    const prompt = await this.prompt();
    await this.agent(command);
    this.reply(text);
    return prompt;
  }

  async stopped() {
    await this.until(() => this.hasPrompt || !isActive(this.loop));
    if (this.hasPrompt) throw new Error(`A prompt came:\n${this.it.sent.at(-1).text}`);
    await this.it.runtime.finished("ses");
    return this.loop;
  }

  async esc() {
    this.it.report({ type: "turn-ended", outcome: "aborted", by: "interrupt", exchanges: [] });
    this.#begun = this.it.sent.length;
    return this.stopped();
  }

  /** Leaves the record as it is, as a kill does. */
  async kill() {
    this.it.host.options.resumeOnStart = true;
    this.it.runtime.dispose();
    await this.it.runtime.finished("ses");
  }

  reopen() {
    this.it = open(this.host);
    this.#begun = 0;
  }

  async type(line) {
    await this.it.type(line);
    return this.it.notices.at(-1);
  }

  resume = (flags = "") => this.type(`/auto-loop --resume ${flags}`);
}

/** A script that tells when it has begun, and then waits until the test lets it go on. */
export function gate(night) {
  const path = (name) => join(night.directory, ".git", name).replaceAll("\\", "/");
  return {
    script: `test -e '${path("go")}' || { touch '${path("held")}'; until test -e '${path("go")}'; do sleep 0.02; done; }`,
    reached: () => night.until(() => existsSync(path("held"))),
    release: () => night.write({ ".git/go": "" }),
  };
}
