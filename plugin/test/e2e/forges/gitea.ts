// A real Gitea on loopback, with SQLite, offline and in a throwaway folder.
import { execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir, userInfo } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { vi } from "vitest";
import { GITEA } from "./programs.ts";
import { type Repo, type Rig, USERS, type User } from "./rig.ts";

const PASSWORD = "a-password-for-tests";
/** What the manual asks of a token. The others have every scope. */
const LOOP_SCOPES = ["write:repository", "write:issue", "read:user", "read:organization"];

export interface GiteaRig extends Rig {
  url: string;
  /** Any request to the REST API, with a path such as `/orgs`. */
  api(by: User, method: string, path: string, body?: object);
  newToken(user: User, scopes: string[]): Promise<string>;
  /** Plays a runner that takes the next job of the repository's workflows. The job's token lasts until it ends. */
  startJob(repo: Repo): Promise<{ token: string; fail(log: string[]): Promise<void> }>;
  createRepo(files?: Record<string, string>, options?: { organization?: string; isPrivate?: boolean }): Promise<Repo>;
}

export async function startGitea({ subPath = "", requiresSignIn = false, pageSize = 50 } = {}): Promise<GiteaRig> {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}${subPath}`;
  const { gitea, log, stop } = await serve({ port, url, requiresSignIn, pageSize });
  const tokens = {} as Record<User, string>;
  let repos = 0;

  async function request(authorization: string, method: string, path: string, body?: object) {
    const headers = { authorization, "content-type": "application/json" };
    const response = await fetch(`${url}/api/v1${path}`, { method, headers, body: JSON.stringify(body) });
    const text = await response.text();
    const why = response.status < 500 ? text : log();
    if (!response.ok) throw new Error(`Gitea answered ${response.status} to ${method} ${path}: ${why}`);
    return text ? JSON.parse(text) : undefined;
  }
  const api: GiteaRig["api"] = (by, ...rest) => request(`token ${tokens[by]}`, ...rest);

  async function newToken(user: User, scopes: string[]) {
    const basic = `Basic ${btoa(`${user}:${PASSWORD}`)}`;
    return (await request(basic, "POST", `/users/${user}/tokens`, { name: crypto.randomUUID(), scopes })).sha1;
  }

  try {
    // The site's administrator passes every check, so none of the users is one.
    const account = ["--username=site", `--password=${PASSWORD}`, "--email=site@example.com"];
    await gitea("admin", "user", "create", "--admin", "--must-change-password=false", ...account);
    for (const username of USERS) {
      const user = { username, password: PASSWORD, email: `${username}@example.com`, must_change_password: false };
      await request(`Basic ${btoa(`site:${PASSWORD}`)}`, "POST", "/admin/users", user);
      tokens[username] = await newToken(username, username === "loop" ? LOOP_SCOPES : ["all"]);
    }
  } catch (error) {
    await stop();
    throw error;
  }

  async function createRepo(files?: Record<string, string>, { organization = "", isPrivate = false } = {}) {
    const wanted = { name: `repo-${++repos}`, default_branch: "main", private: isPrivate, auto_init: true };
    const made = await api("owner", "POST", organization ? `/orgs/${organization}/repos` : "/user/repos", wanted);
    const repo = repoOn(url, api, made.full_name);
    if (files) await repo.commit("owner", "main", files);
    // An organization's test says itself who may do what.
    for (const [user, permission] of organization ? [] : Object.entries(COLLABORATORS)) {
      await api("owner", "PUT", `/repos/${made.full_name}/collaborators/${user}`, { permission });
    }
    return repo;
  }

  async function startJob(repo: Repo) {
    const { token } = await api("owner", "POST", `/repos/${repo.fullName}/actions/runners/registration-token`);
    return playRunner(url, token);
  }

  return { url, tokens, env: { GITEA_TOKEN: tokens.loop }, api, newToken, createRepo, startJob, stop };
}

async function playRunner(url: string, registration: string) {
  const headers = { "content-type": "application/json" };
  async function call(method: string, body: object) {
    const init = { method: "POST", headers, body: JSON.stringify(body) };
    const response = await fetch(`${url}/api/actions/runner.v1.RunnerService/${method}`, init);
    if (!response.ok) throw new Error(`Gitea answered ${response.status} to ${method}: ${await response.text()}`);
    return response.json();
  }
  const { runner } = await call("Register", { name: "runner", token: registration, labels: ["ubuntu-latest"] });
  Object.assign(headers, { "x-runner-uuid": runner.uuid, "x-runner-token": runner.token });
  const { id, context } = await vi.waitUntil(async () => (await call("FetchTask", {})).task, PATIENCE);
  async function fail(log: string[]) {
    const time = new Date().toISOString();
    await call("UpdateLog", { taskId: id, rows: log.map((content) => ({ time, content })), noMore: true });
    await call("UpdateTask", { state: { id, result: "RESULT_FAILURE", stoppedAt: time } });
  }
  return { token: context.token, fail };
}

const COLLABORATORS = { loop: "write", colleague: "write", reader: "read" };

function repoOn(url: string, api: GiteaRig["api"], fullName: string): Repo {
  const as = (by: User, method: string, path: string, body?: object) =>
    api(by, method, `/repos/${fullName}${path}`, body);
  const get = (path: string) => as("owner", "GET", path);

  async function list(path: string, page = 1) {
    const items = await get(`${path}${path.includes("?") ? "&" : "?"}limit=50&page=${page}`);
    return items.length === 0 ? items : [...items, ...(await list(path, page + 1))];
  }

  async function onLines(number: number) {
    const reviews = await list(`/pulls/${number}/reviews`);
    const comments = await Promise.all(reviews.map(({ id }) => get(`/pulls/${number}/reviews/${id}/comments`)));
    return comments.flat().sort((one, other) => one.id - other.id);
  }

  return {
    fullName,
    cloneUrl: `${url}/${fullName}.git`,
    async commit(by, branch, files) {
      const exists = await get(`/branches/${branch}`).catch(() => undefined);
      const from = exists ? branch : "main";
      const changes = Object.entries(files).map(async ([path, text]) => {
        const old = await get(`/contents/${path}?ref=${from}`).catch(() => undefined);
        const content = Buffer.from(text).toString("base64");
        return { path, content, sha: old?.sha, operation: old?.sha ? "update" : "create" };
      });
      const body = { branch: from, new_branch: branch, message: "Change files", files: await Promise.all(changes) };
      return (await as(by, "POST", "/contents", body)).commit.sha;
    },
    openIssue: async (by, title, body) => (await as(by, "POST", "/issues", { title, body })).number,
    comment: (by, number, body) => as(by, "POST", `/issues/${number}/comments`, { body }),
    review: (by, number, { text = "", verdict = "COMMENT", lines = [] }) =>
      as(by, "POST", `/pulls/${number}/reviews`, {
        body: text,
        event: verdict === "APPROVE" ? "APPROVED" : verdict,
        comments: lines.map(({ path, line, text }) => ({ path, new_position: line, body: text })),
      }),
    async resolve(number, text) {
      // Only the web pages can do this.
      const { id } = (await onLines(number)).find(({ body }) => body === text);
      const post = await signIn(url, "owner");
      await post(`/${fullName}/issues/resolve_conversation`, { origin: "diff", action: "Resolve", comment_id: id });
    },
    async dismiss(number, text) {
      const { id } = (await list(`/pulls/${number}/reviews`)).find(({ body }) => body === text);
      await as("owner", "POST", `/pulls/${number}/reviews/${id}/dismissals`, { message: "No longer" });
    },
    setStatus: (commit, { name, state, description, url }) =>
      as("owner", "POST", `/statuses/${commit}`, { context: name, state, description, target_url: url }),
    close: (number) => as("owner", "PATCH", `/issues/${number}`, { state: "closed" }),
    async merge(number) {
      // Gitea looks for conflicts in the background, and tells nobody when it has.
      await vi.waitFor(() => as("owner", "POST", `/pulls/${number}/merge`, { Do: "merge" }), PATIENCE);
    },
    archive: () => as("owner", "PATCH", "", { archived: true }),
    async openPullFromFork(by, branch) {
      const fork = await as(by, "POST", "/forks", {});
      await repoOn(url, api, fork.full_name).commit(by, branch, { "fork.js": "fork\n" });
      await as(by, "POST", "/pulls", { head: `${by}:${branch}`, base: "main", title: "From a fork" });
    },
    pulls: async () =>
      (await list("/pulls?state=all"))
        .map((pull) => ({
          number: pull.number,
          author: pull.user.login,
          title: pull.title,
          text: pull.body,
          isDraft: pull.draft,
          state: pull.merged ? "merged" : pull.state,
          branch: pull.head.label,
          base: pull.base.ref,
          head: pull.head.sha,
        }))
        .sort((one, other) => one.number - other.number),
    comments: async (number) =>
      [...(await get(`/issues/${number}/comments`)), ...(await onLines(number))].map((comment) => ({
        author: comment.user.login,
        text: comment.body,
        ...(comment.path && { path: comment.path, line: comment.position }),
      })),
  };
}

const PATIENCE = { timeout: 60_000, interval: 100 };

/** Gives a function that sends a form as this user's browser would. */
async function signIn(url: string, user: User) {
  const cookies = new Map<string, string>();
  async function visit(path: string, form?: Record<string, string>) {
    const response = await fetch(`${url}${path}`, {
      headers: { cookie: [...cookies].map((pair) => pair.join("=")).join("; ") },
      redirect: "manual",
      ...(form && { method: "POST", body: new URLSearchParams({ ...form, _csrf: cookies.get("_csrf") ?? "" }) }),
    });
    for (const cookie of response.headers.getSetCookie()) cookies.set(...cookie.split(/[=;]/, 2));
    await response.arrayBuffer();
    if (response.status >= 400) throw new Error(`Gitea answered ${response.status} to ${path}.`);
  }
  await visit("/user/login");
  await visit("/user/login", { user_name: user, password: PASSWORD });
  await visit("/user/settings");
  return visit;
}

/** Gitea takes seconds to bind it, so it is below the ports that the system hands out meanwhile. */
async function freePort(port = 20_000 + (process.pid % 10_000)): Promise<number> {
  const server = createServer().listen(port, "127.0.0.1");
  if (!(await once(server, "listening").catch(() => false))) return freePort(port + 1);
  await once(server.close(), "close");
  return port;
}

async function serve(wanted: { port: number; url: string; requiresSignIn: boolean; pageSize: number }) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "auto-loop-gitea-")));
  // Gitea refuses to run as root.
  const idOfNobody = (flag: string) => Number(execFileSync("id", [flag, "nobody"], { encoding: "utf8" }));
  const nobody = process.getuid?.() === 0 ? { uid: idOfNobody("-u"), gid: idOfNobody("-g") } : undefined;
  const user = nobody ? "nobody" : userInfo().username;
  const config = join(folder, "app.ini");
  writeFileSync(config, settings({ folder, user, ...wanted }));
  if (nobody) for (const path of [folder, config]) chownSync(path, nobody.uid, nobody.gid);
  const env = { PATH: process.env.PATH, HOME: folder, USER: user, GITEA_WORK_DIR: folder };
  const options = { cwd: folder, env, ...nobody };

  const server = spawn(GITEA, ["web", "--config", config], { ...options, stdio: ["ignore", "pipe", "pipe"] });
  const kill = () => server.kill("SIGKILL");
  process.once("exit", kill);
  const ended = once(server, "exit");
  let log = "";
  async function stop() {
    process.off("exit", kill);
    kill();
    await ended.catch(() => {});
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  }
  const listening = new Promise<void>((resolve) => {
    for (const stream of [server.stdout, server.stderr]) {
      stream.on("data", (text) => {
        log = (log + text).slice(-4000);
        if (log.includes("Starting new Web server")) resolve();
      });
    }
  });
  try {
    await Promise.race([listening, ended.then(() => Promise.reject(new Error(`Gitea ended:\n${log}`)))]);
    // It says so just before it listens.
    await vi.waitFor(() => fetch(`${wanted.url}/api/healthz`).then((response) => response.text()), PATIENCE);
  } catch (error) {
    await stop();
    throw error;
  }
  const gitea = (...args: string[]) => promisify(execFile)(GITEA, ["--config", config, ...args], options);
  return { gitea, log: () => log, stop };
}

const settings = ({ folder, user, port, url, requiresSignIn, pageSize }) => `
RUN_USER = ${user}
WORK_PATH = ${folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = ${url}/
LOCAL_ROOT_URL = ${url}/
USE_SUB_URL_PATH = true
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[service]
REQUIRE_SIGNIN_VIEW = ${requiresSignIn}
[api]
MAX_RESPONSE_ITEMS = ${pageSize}
[cron.update_checker]
ENABLED = false
[log]
logger.router.MODE =
`;
