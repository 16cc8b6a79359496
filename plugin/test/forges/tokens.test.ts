import { execFileSync } from "node:child_process";
import { afterEach, expect, test, vi } from "vitest";
import { gitCredentials } from "../../src/forges/git-credentials.ts";
import { readRemote } from "../../src/forges/remote.ts";
import { takeTokens } from "../../src/forges/tokens.ts";
import { git } from "../../src/system/git.ts";
import { tempFolder } from "../support/folders.ts";

afterEach(() => void vi.unstubAllEnvs());

test("a child inherits no token once they are taken, and a second call still has them", () => {
  const names = ["GITEA", "FORGEJO", "GH", "GITHUB", "GH_ENTERPRISE", "GITHUB_ENTERPRISE"];
  const tokens = Object.fromEntries(names.map((name) => [`${name}_TOKEN`, `dummy-of-${name}`]));
  for (const [name, token] of Object.entries(tokens)) vi.stubEnv(name, `${token}\n`);
  expect(takeTokens()).toEqual(tokens);
  expect(String(execFileSync(process.execPath, ["-p", "JSON.stringify(process.env)"]))).not.toContain("dummy-of-");
  expect(takeTokens()).toEqual(tokens);
});

test("git's credentials are for one repository, and keep the environment's settings", async () => {
  vi.stubEnv("GIT_CONFIG_COUNT", "1");
  vi.stubEnv("GIT_CONFIG_KEY_0", "user.name");
  vi.stubEnv("GIT_CONFIG_VALUE_0", "Ann");
  const env = gitCredentials(readRemote("https://example.com/ann/app.git"), "dummy");
  const folder = tempFolder();
  const config = (...args: string[]) => git(folder, ["config", ...args], { env, orExit: 1 });
  expect(await config("user.name")).toBe("Ann\n");
  for (const url of ["https://example.com/ann/app", "https://ann@example.com/ann/app.git"]) {
    expect(await config("--get-urlmatch", "http.extraHeader", url)).toContain(btoa("x-access-token:dummy"));
    expect(await config("--get-urlmatch", "http.followRedirects", url)).toBe("false\n");
  }
  for (const url of ["https://example.com/ann/app2", "https://example.org/ann/app", "http://example.com/ann/app"]) {
    expect(await config("--get-urlmatch", "http.extraHeader", url)).toBe("");
  }
});
