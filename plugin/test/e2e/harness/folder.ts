import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { isRunning } from "../../support/processes.ts";

/** Files under one directory, by relative path. */
export class Folder {
  readonly directory: string;
  readonly #env: Record<string, string>;

  constructor(directory: string, env: Record<string, string> = {}) {
    this.directory = directory;
    this.#env = env;
    mkdirSync(directory, { recursive: true });
  }

  path(file: string): string {
    return resolve(this.directory, file);
  }

  exists(file: string): boolean {
    return existsSync(this.path(file));
  }

  read(file: string): string {
    return readFileSync(this.path(file), "utf8");
  }

  write(file: string, content: string | Uint8Array): void {
    mkdirSync(dirname(this.path(file)), { recursive: true });
    writeFileSync(this.path(file), content);
  }

  writeAll(files: Record<string, string>): void {
    for (const [file, content] of Object.entries(files)) this.write(file, content);
  }

  delete(file: string): void {
    rmSync(this.path(file), { recursive: true });
  }

  /** Whether any process whose id is in `pidFile` is alive. */
  isRunning(pidFile: string): boolean {
    return this.read(pidFile).trim().split(/\s+/).map(Number).some(isRunning);
  }

  git(...args: string[]): string {
    return execFileSync("git", args, { cwd: this.directory, env: this.#env, encoding: "utf8", stdio: "pipe" });
  }
}
