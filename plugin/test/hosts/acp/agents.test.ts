import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { classify, waitOf } from "../../../src/engine/failures.ts";
import { failureInChunk, failureOf } from "../../../src/hosts/acp/dialects.ts";
import { startAcp } from "../../../src/hosts/acp/index.ts";

const MOCK = fileURLToPath(new URL("mock-agent.mjs", import.meta.url));
const HOUR = 3_600_000;
const goose = (error) =>
  `Ran into this error: ${error}.\n\nPlease retry if you think this is a transient or recoverable error.`;

function mock(behaviour) {
  const directory = mkdtempSync(join(tmpdir(), "auto-loop-acp-"));
  writeFileSync(join(directory, "agent.json"), JSON.stringify(behaviour));
  let report: (sessionId, event) => void;
  const ended = new Promise((resolve) => {
    report = (_, event) => event.type === "turn-ended" && resolve(event);
  });
  const runtime = { report, mayCallModel: () => true, beforeTool: async () => {} };
  const started = startAcp({ command: `"${process.execPath}" "${MOCK}"`, directory, runtime, warn() {} });
  onTestFinished(async () => {
    await (await started.catch(() => undefined))?.close();
    rmSync(directory, { recursive: true });
  });
  const logins = join(directory, "logins");
  return { started, ended, logins: () => (existsSync(logins) ? readFileSync(logins, "utf8") : "") };
}

async function endingOf(turn) {
  const { started, ended } = mock({ turn });
  const agent = await started;
  await agent.send(await agent.create(), { promptId: "first", text: "Work" });
  return ended;
}

test.each([
  [goose("Rate limit exceeded: slow down"), "temporary", "temporary"],
  [goose("Server error: boom"), "temporary", "temporary"],
  [goose("Authentication error: Status: 401 Unauthorized"), "auth", "final"],
  [goose("Context length exceeded: 250000 tokens"), undefined, "overflow"],
  [goose("Request failed: no such model"), undefined, "final"],
  ["Network error: Stream decode error\n\nPlease resend your message to try again.", "temporary", "temporary"],
  ["Please add credits to your account, then resend your message to continue.", "quota", "spent"],
  ["\n\nError: RetriableError: WritableIterable is closed", "temporary", "temporary"],
  ["\n\nError: NonRetriableError: no", undefined, "final"],
  ['\n\nError: I: AI Model Not Found\nModel name is not valid: "x"', undefined, "final"],
  ["\n\nUpgrade your plan to continue", "quota", "spent"],
  ["\n\nPlease sign in to continue", "auth", "final"],
])("the chunk %j has the cause %s, and is %s", (chunk, cause, kind) => {
  const failure = failureInChunk(chunk);
  expect([failure.cause, classify(failure)]).toEqual([cause, kind]);
});

test.each([
  "Ran into this error: the tests time out. I fixed it.",
  `The log says:\n${goose("Server error: boom")}`,
  "\n\nError: TypeError: x is not a function",
  "\n\nError: rate limit exceeded",
  "The button now reads:\n\nUpgrade your plan to continue",
])("the chunk %j is the model's own", (chunk) => {
  expect(failureInChunk(chunk)).toBeUndefined();
});

test("an error in a turn's last chunk fails the turn, and one that the reply goes on from does not", async () => {
  const error = "\n\nError: RetriableError: Connection stalled";
  expect(await endingOf({ chunks: ["I begin.", error] })).toMatchObject({
    outcome: "failed",
    failure: { message: "RetriableError: Connection stalled" },
  });
  expect(await endingOf({ chunks: ["It printed:", error, "\n\nSTATUS: IN_PROGRESS"] })).toMatchObject({
    outcome: "finished",
  });
});

test("a reply that is cut off at its length is no overflow", async () => {
  expect(await endingOf({ chunks: ["A long"], stopReason: "max_tokens" })).toMatchObject({ outcome: "finished" });
});

test("a spent quota is waited out until its reset", async () => {
  const data = { resetsAt: new Date(Date.now() + 5 * HOUR).toISOString() };
  const { failure } = await endingOf({ error: { code: -32003, message: "Quota exceeded", data } });
  expect([failure.cause, classify(failure)]).toEqual(["quota", "temporary"]);
  expect(waitOf(failure, Date.now()) / HOUR).toBeCloseTo(5, 1);
});

test.each([
  ["a quota whose reset has just passed", -32003, { resetsAt: "2020-01-01T00:00:00Z" }, "temporary"],
  ["a quota with no reset", -32003, { resetsAt: null }, "spent"],
  ["an agent at its capacity", -32004, undefined, "temporary"],
])("%s: %i with %j is %s", (_, code, data, kind) => {
  expect(classify(failureOf(Object.assign(new Error("No"), { code, data })))).toBe(kind);
});

const method = (id, more = {}) => ({ id, name: id, ...more });

test("a stored login is taken up before the first session", async () => {
  const { started, logins } = mock({ authMethods: [method("oauth"), method("cursor_login")], login: "cursor_login" });
  expect([await (await started).create(), logins()]).toEqual(["one", "cursor_login\n"]);
});

test("an agent that has a key needs no stored login", async () => {
  const { started, logins } = mock({ authMethods: [method("cached_token")] });
  expect([await (await started).create(), logins()]).toEqual(["one", "cached_token\n"]);
});

test("no login is begun that would need a person", async () => {
  const authMethods = [method("oauth-personal"), method("cursor_login", { type: "terminal" })];
  const { started, logins } = mock({ authMethods, login: "oauth-personal" });
  await expect(started).rejects.toThrow("not signed in");
  expect(logins()).toBe("");
});
