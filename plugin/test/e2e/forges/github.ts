// A stand-in for GitHub that the real `gh` talks to. `gh` is set to send everything to its socket, whatever the host.
import { execFile } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { buffer } from "node:stream/consumers";
import { promisify } from "node:util";
import { graphql } from "graphql";
import { graphqlSchema, RestDescription } from "./github-description.ts";
import { failure, graphqlRoot, LOG_HOST, OPERATIONS, Refused, type Reply } from "./github-operations.ts";
import { GitHubRepo } from "./github-repo.ts";
import { GH } from "./programs.ts";
import { type Rig, USERS, type User } from "./rig.ts";

/** The one host that `gh` reaches by plain HTTP. Git takes any name under `localhost` for loopback. */
const HOST = "github.localhost";

/** `primary` lasts until `RESET_AT`, and `secondary` for a minute. `cut` ends the connection within an answer. */
export type Trouble = "primary" | "secondary" | "broken" | "cut" | "silent";
export const RESET_AT = Date.UTC(2100, 0, 1);

export interface GitHubRig extends Rig {
  /** `workflow` is like the GITHUB_TOKEN of Actions. */
  tokens: Record<User | "workflow", string>;
  createRepo(files?: Record<string, string>): Promise<GitHubRepo>;
  /** What `gh` has asked, oldest first. */
  requests: Array<{ host: string; method: string; path: string; authorization?: string }>;
  /** The next request whose path has `inPath` meets this trouble. */
  trouble(kind: Trouble, inPath?: string): void;
  /** What broke GitHub's description, on either side. `stop` throws if any is left here. */
  violations: string[];
}

export async function startGitHub({ pageSize = 100 } = {}): Promise<GitHubRig> {
  const description = new RestDescription();
  const schema = graphqlSchema();
  const folder = mkdtempSync(join(tmpdir(), "auto-loop-gh-"));
  const gitEnv = { PATH: process.env.PATH, HOME: folder, GIT_CONFIG_NOSYSTEM: "1" };
  const tokens = Object.fromEntries([...USERS, "workflow"].map((user) => [user, `dummy-token-of-${user}`]));
  const userOf = (token?: string) => Object.keys(tokens).find((user) => tokens[user] === token);
  const repos = new Map<string, GitHubRepo>();
  const requests = [];
  const violations = [];
  const troubles = [];

  async function answerGraphql({ query, variables }): Promise<Reply> {
    const body = await graphql({
      schema,
      source: query,
      variableValues: variables,
      rootValue: graphqlRoot(repos, pageSize),
    });
    const fault = body.errors?.find(({ originalError }) => !(originalError instanceof Refused));
    if (fault) throw fault;
    return { body };
  }

  function paged({ items, key }: Reply, url: URL, hasLinks: boolean): Reply {
    const page = Number(url.searchParams.get("page") ?? 1);
    const size = Math.min(Number(url.searchParams.get("per_page") ?? 30), pageSize);
    const shown = items.slice((page - 1) * size, page * size);
    const next = new URL(url);
    next.searchParams.set("page", String(page + 1));
    return {
      headers: hasLinks && page * size < items.length ? { link: `<${next}>; rel="next"` } : {},
      body: key ? { total_count: items.length, [key]: shown } : shown,
    };
  }

  function answerRest(method: string, url: URL, body: unknown, user: string, instead?: Reply): Reply {
    const { operation, parameters } = description.readRequest(method, url, body);
    const repo = repos.get(`${parameters.owner}/${parameters.repo}`);
    const perform = OPERATIONS[operation.operationId];
    if (!perform) throw new Error(`The stand-in lacks ${operation.operationId}.`);
    let reply =
      instead ?? (parameters.repo && !repo ? failure(404, "Not Found") : perform({ ...parameters, repo, user, body }));
    if (reply.items) reply = paged(reply, url, description.hasLinkHeader(operation));
    return { ...reply, body: description.completeResponse(operation, reply.status ?? 200, reply.body) };
  }

  async function serveApi(request: IncomingMessage, response: ServerResponse) {
    const {
      method,
      headers: { host, authorization },
    } = request;
    // An enterprise's server has the same API under a prefix.
    const url = new URL(request.url.replace(/^\/api(\/v3)?/, ""), `http://${host}`);
    const input = String(await buffer(request));
    requests.push({ host, method, path: url.pathname, authorization });
    const index = troubles.findIndex(({ inPath }) => url.pathname.includes(inPath));
    const trouble = index < 0 ? undefined : troubles.splice(index, 1)[0].kind;
    if (trouble === "silent") return;
    if (trouble === "cut")
      return response.writeHead(200, { "content-length": 99 }).write("[", () => response.destroy());
    if (host === LOG_HOST) {
      const [, owner, name, job] = url.pathname.split("/");
      return response
        .writeHead(200, { "content-type": "text/plain" })
        .end(repos.get(`${owner}/${name}`).posts.checkRuns[job - 1].log);
    }
    const user = userOf(authorization?.split(" ")[1]);
    const isGraphql = url.pathname === "/graphql";
    const instead = user ? trouble && troubled(trouble, isGraphql) : failure(401, "Bad credentials");
    const body = input ? JSON.parse(input) : undefined;
    const reply = isGraphql ? (instead ?? (await answerGraphql(body))) : answerRest(method, url, body, user, instead);
    const headers = { "content-type": "application/json; charset=utf-8", ...quota(4999), ...reply.headers };
    response.writeHead(reply.status ?? 200, headers).end(JSON.stringify(reply.body));
  }

  async function serveGit(request: IncomingMessage, response: ServerResponse) {
    const { pathname, search } = new URL(request.url, "http://localhost");
    const repo = repos.get(pathname.slice(1).split(".git/")[0]);
    const user = userOf(atob(request.headers.authorization?.split(" ")[1] ?? "").split(":")[1]);
    const isPush = request.url.endsWith("git-receive-pack");
    if (!repo) return response.writeHead(404).end();
    if (isPush && !user) return response.writeHead(401, { "www-authenticate": 'Basic realm="GitHub"' }).end();
    if (isPush && (repo.isArchived || !["admin", "write"].includes(repo.roleOf(user))))
      return response.writeHead(403).end();
    const env = {
      ...gitEnv,
      GIT_PROJECT_ROOT: folder,
      GIT_HTTP_EXPORT_ALL: "1",
      REQUEST_METHOD: request.method,
      PATH_INFO: pathname,
      QUERY_STRING: search.slice(1),
      CONTENT_TYPE: request.headers["content-type"],
      HTTP_CONTENT_ENCODING: request.headers["content-encoding"],
      REMOTE_USER: user,
    };
    const backend = promisify(execFile)("git", ["http-backend"], { env, encoding: "buffer", maxBuffer: Infinity });
    request.pipe(backend.child.stdin.on("error", () => {}));
    const { stdout } = await backend;
    const end = stdout.indexOf("\r\n\r\n");
    const { Status = "200", ...headers } = Object.fromEntries(
      String(stdout.subarray(0, end))
        .split("\r\n")
        .map((line) => line.split(": ")),
    );
    response.writeHead(Number.parseInt(Status, 10), headers).end(stdout.subarray(end + 4));
  }

  const serverOf = (serve: typeof serveApi) =>
    createServer((request, response) =>
      serve(request, response).catch((error) => {
        violations.push(`${request.method} ${request.url}: ${error.message}`);
        response.writeHead(400).end(JSON.stringify({ message: error.message }));
      }),
    );
  const socket = join(folder, "api");
  const servers = [serverOf(serveGit).listen(0, "127.0.0.1"), serverOf(serveApi).listen(socket)];
  await Promise.all(servers.map((server) => once(server, "listening")));

  for (const name of ["bin", "config", "owner"]) mkdirSync(join(folder, name));
  symlinkSync(GH, join(folder, "bin/gh"));
  writeFileSync(join(folder, "config/config.yml"), `version: "1"\nhttp_unix_socket: ${socket}\n`);

  return {
    tokens,
    requests,
    violations,
    env: {
      PATH: [join(folder, "bin"), process.env.PATH].join(delimiter),
      GH_CONFIG_DIR: join(folder, "config"),
      GH_HOST: HOST,
      GH_TOKEN: tokens.loop,
      GH_TELEMETRY: "0",
    },
    trouble: (kind, inPath = "") => void troubles.push({ kind, inPath }),
    async createRepo(files) {
      const repo = new GitHubRepo(
        `http://${HOST}:${servers[0].address().port}`,
        folder,
        `owner/repo-${repos.size + 1}`,
        gitEnv,
      );
      repos.set(repo.fullName, repo);
      await repo.commit("owner", "main", { "README.md": "# A project\n", ...files });
      return repo;
    },
    async stop() {
      for (const server of servers) server.close().closeAllConnections();
      rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
      if (violations.length > 0) throw new Error(`GitHub's description was broken:\n${violations.join("\n")}`);
    },
  };
}

const quota = (left: number) => ({
  "x-ratelimit-remaining": String(left),
  "x-ratelimit-reset": String(RESET_AT / 1000),
});

function troubled(kind: Trouble, isGraphql: boolean): Reply {
  if (kind === "broken") return failure(502, "Server Error");
  if (kind === "secondary")
    return { ...failure(403, "You have exceeded a secondary rate limit."), headers: { "retry-after": "60" } };
  const message = "API rate limit exceeded for user ID 1.";
  return {
    ...(isGraphql ? { body: { errors: [{ type: "RATE_LIMITED", message }] } } : failure(403, message)),
    headers: quota(0),
  };
}
