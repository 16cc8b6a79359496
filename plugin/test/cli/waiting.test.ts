import { getEventListeners } from "node:events";
import { expect, test } from "vitest";
import { unlessAborted, unlessOverdue } from "../../src/cli/waiting.ts";

test("a wait that is overdue names its problem", async () => {
  await expect(unlessOverdue(1, new Promise(() => {}), () => "too late")).rejects.toThrow("too late");
});

test("a wait that is over leaves no listener on the signal, which all the items of a list share", async () => {
  const { signal } = new AbortController();
  expect(await unlessAborted(signal, Promise.resolve("done"))).toBe("done");
  expect(getEventListeners(signal, "abort")).toEqual([]);
});
