// What a real Gitea can't be made to do. The cases on a real one are in e2e/forges.
import { once } from "node:events";
import { createServer } from "node:http";
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { Refusal } from "../../src/basics/refusal.ts";
import { ForgeOutage } from "../../src/forges/forge.ts";
import { findForge } from "../../src/forges/index.ts";
import { tempFolder } from "../support/folders.ts";

const TOKENS = { GITEA_TOKEN: "dummy-for-gitea", FORGEJO_TOKEN: "dummy-for-forgejo" };
const REPO = "/api/v1/repos/ann/app";
const GITEA = {
  "/api/v1/version": { body: { version: "1.25.5" } },
  "/api/v1/settings/api": { body: { max_response_items: 50 } },
};

// A host that is no Gitea leads to `gh`, and the machine's own must not run.
beforeEach(() => void vi.stubEnv("PATH", tempFolder()));
afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

/** Answers by path. A function is called in place of an answer. */
async function serve(answers: object) {
  const asked = [];
  const server = createServer((request, response) => {
    const [path] = request.url.split("?");
    asked.push({ path, authorization: request.headers.authorization });
    const answer = answers[path] ?? { status: 404, body: "Not found." };
    if (typeof answer === "function") return answer(response);
    const { status = 200, headers, body } = answer;
    response.writeHead(status, headers).end(typeof body === "string" ? body : JSON.stringify(body));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const site = `http://127.0.0.1:${server.address().port}`;
  return { site, asked, remote: `${site.replace("//", "//ann:password@")}/ann/app.git` };
}

async function failureWith(answer: object, signal?: AbortSignal) {
  const { remote } = await serve({ ...GITEA, [`${REPO}/pulls/1`]: answer });
  return (await findForge(remote, TOKENS, signal)).pull(1).catch((error) => error);
}

const SIGN_IN = { status: 403, body: { message: "Only signed in user is allowed to call APIs." } };

test.for([{ body: { version: "13.0.1+gitea-1.22.0" } }, SIGN_IN])(
  "knows Forgejo, with no token, by %j",
  async (answer) => {
    const { remote, asked } = await serve({ "/api/v1/version": answer, "/api/forgejo/v1/version": answer });
    const forge = await findForge(remote, TOKENS);
    expect(forge.name).toBe("Forgejo");
    await forge.pull(1).catch(() => {});
    expect(asked.map(({ authorization }) => authorization)).toEqual([undefined, undefined, "token dummy-for-forgejo"]);
  },
);

test.for([
  { status: 404, body: "Not found" },
  { status: 401, body: { message: "401 Unauthorized" } },
  { status: 200, body: "<html>Any page</html>" },
  { status: 200, body: null },
  { status: 302, headers: { location: "/api/v1/version" } },
])("finds no forge in a host that answers %j", async (answer) => {
  const { remote } = await serve({ "/api/v1/version": answer });
  expect(await findForge(remote, TOKENS)).toBeUndefined();
});

test("does not take a host that is down for one with no forge", async () => {
  const { remote } = await serve({ "/api/v1/version": { status: 503 } });
  await expect(findForge(remote, TOKENS)).rejects.toEqual(new ForgeOutage("127.0.0.1 answered 503."));
});

test("shows neither a token nor the remote's password in a refusal", async () => {
  const { remote } = await serve(GITEA);
  const errors = [
    await findForge(remote, {}).catch((error) => error),
    await findForge(remote, { GITEA_TOKEN: "dummy\nand more" }).catch((error) => error),
    await failureWith({ status: 401, body: { message: `token does not exist [sha: ${TOKENS.GITEA_TOKEN}]` } }),
  ];
  for (const error of errors) {
    expect(error).toBeInstanceOf(Refusal);
    expect(error.message).toContain("/user/settings/applications");
    expect(error.message).not.toMatch(/dummy|password/);
  }
});

test("follows neither a redirect nor a status's link to another server", async () => {
  const other = await serve({});
  const error = await failureWith({ status: 307, headers: { location: `${other.site}${REPO}/pulls/1` } });
  expect(error.message).toBe("127.0.0.1 answered 307.");
  const status = { status: "failure", description: "Red", target_url: `${other.site}/ann/app/actions/runs/1/jobs/0` };
  const { remote, asked } = await serve({ ...GITEA, [`${REPO}/commits/abc/status`]: { body: { statuses: [status] } } });
  const [check] = await (await findForge(remote, TOKENS)).checks("abc");
  expect(await check.log()).toBe("Red");
  expect([...other.asked, ...asked.filter(({ path }) => path.includes("actions"))]).toEqual([]);
});

test("does not give a migrated post to the user who migrated it", async () => {
  const post = { user: { login: "ann" }, original_author: "ann", body: "Text" };
  const answers = { [`${REPO}/issues/1`]: { body: post }, [`${REPO}/issues/1/comments`]: { body: [post] } };
  const forge = await findForge((await serve({ ...GITEA, ...answers })).remote, TOKENS);
  expect(await forge.issue(1)).toMatchObject({ author: "ann (migrated)", comments: [{ author: "ann (migrated)" }] });
});

test.for([
  ["a limit", { status: 429, headers: { "retry-after": "Fri, 01 Jan 2100 00:00:00 GMT" } }, Date.UTC(2100, 0, 1)],
  ["a broken server", { status: 500, body: { message: "" } }],
  ["a proxy's page", { body: "<html>Back soon</html>" }],
  ["a lost connection", (response) => response.destroy()],
])("takes %s for an outage", async ([, answer, retryAt]) => {
  const error = await failureWith(answer);
  expect(error).toBeInstanceOf(ForgeOutage);
  expect(error.retryAt).toBe(retryAt);
});

test("takes silence for an outage, and a stop for none", async () => {
  const stop = new AbortController();
  expect(await failureWith(() => stop.abort(new Error("Stopped")), stop.signal)).toBe(stop.signal.reason);
  const timer = new AbortController();
  vi.spyOn(AbortSignal, "timeout").mockReturnValue(timer.signal);
  const error = await failureWith(() => timer.abort());
  expect(error).toBeInstanceOf(ForgeOutage);
  expect(error.message).toContain("no answer in time");
});
