import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { failureOf, userMessage } from "../../../src/hosts/pi/messages.ts";
import { Session } from "../../../src/hosts/pi/session.ts";

const usage = { input: 1, output: 2, cacheRead: 3, cacheWrite: 4, cost: { total: 0.5 } };
const reply = (text, rest = {}) => ({ content: [{ type: "text", text }], usage, stopReason: "stop", ...rest });

let events = [];
let session: Session;
const endings = () => events.filter(({ type }) => type === "turn-ended");

beforeEach(() => {
  vi.useFakeTimers();
  events = [];
  session = new Session("one", (event) => events.push(event));
});
afterEach(() => vi.useRealTimers());

test("a user's message that overtakes the loop's prompt does not take its promptId", () => {
  session.expectPrompt("promptId", "Work");
  session.onInput("Work", true);
  session.onInput("/greet Ann", false);
  session.onUserMessage(userMessage("Say hello to Ann"));
  session.onReply(reply("Hello"));
  session.onUserMessage(userMessage("Work"));
  session.onReply(reply("Worked"));
  session.settle(false);
  expect(endings()[0].exchanges).toEqual([
    { promptId: expect.not.stringMatching("promptId"), replies: ["Hello"] },
    { promptId: "promptId", replies: ["Worked"] },
  ]);
});

test("a queued message that the user takes back holds nothing up", () => {
  session.log.beginWork();
  session.onInput("Never mind", false);
  session.settle(false);
  expect(events.at(-1).type).toBe("turn-ended");
  expect(vi.getTimerCount()).toBe(0);
});

test("a call that is retried is paid for, and what it said does not count", () => {
  session.expectPrompt("promptId", "Work");
  session.onUserMessage(userMessage("Work"));
  session.onReply(reply("LOOP: done", { stopReason: "error", errorMessage: "terminated" }));
  session.onReply(reply("Still at it"));
  session.settle(false);
  expect(endings()).toMatchObject([{ outcome: "finished", exchanges: [{ replies: ["Still at it"] }] }]);
  expect(events.flatMap((event) => event.usage ?? [])).toEqual(Array(2).fill({ tokens: 10, cost: 0.5 }));
});

test("an extension's command that prompts no model still ends its run", () => {
  session.expectCommand("promptId", "/sync");
  vi.runAllTimers();
  expect(endings()).toMatchObject([{ outcome: "finished", exchanges: [{ promptId: "promptId", replies: [] }] }]);
});

test.each([
  ['429: {"message":"No \\"credit\\"","code":"insufficient_quota"}', 429, 'No "credit" (insufficient_quota)'],
  ['529 {"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}', 529, "Overloaded"],
  ["Connection error.", undefined, "Connection error."],
])("reads the error %s", (error, status, message) => {
  expect(failureOf(error)).toMatchObject({ status, message });
});
