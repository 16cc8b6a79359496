import { expect, test } from "vitest";
import { readReplies } from "../../src/protocol/turn.ts";

test.each([
  [["Green.\nLOOP: done"], { order: "done" }],
  [["**loop:** Stop."], { order: "stop" }],
  [["`LOOP: now`\r\n"], { order: "now" }],
  [["LOOP: retry — the runner died"], { order: "retry" }],
  [["next: in 1.5 hours (nothing is due)"], { nextMs: 5_400_000 }],
  [["NEXT: 5m\nLOOP: now", "NEXT: 20m\nNext: write the docs"], { order: "now", nextMs: 1_200_000 }],
  [["I will say LOOP: done later"], {}],
  [["LOOP: done with the first half"], {}],
  [["NEXT: 20"], {}],
  [["```\nLOOP: done\n```"], {}],
  [["> LOOP: done"], {}],
  [["<think>\nLOOP: done\n</think>"], {}],
])("%j steers %j", (replies, steering) => {
  expect(readReplies(replies).steering).toEqual(steering);
});
