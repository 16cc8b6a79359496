import { beforeEach, expect, test, vi } from "vitest";
import { localServer } from "../../src/cli/server/local.ts";
import { tempFolder } from "../support/folders.ts";
import { isolate } from "./support.ts";

beforeEach(isolate);

test("a request that comes after the end of the run starts no agent", async () => {
  const start = vi.fn(async () => ({ create: async () => "one", close: async () => {} }));
  const server = localServer({ host: "claude", start, command: "claude", auto: false });
  const directory = tempFolder();
  await server.create(directory, "First");
  await server.close();
  await expect(server.create(directory, "Late")).rejects.toThrow("has ended");
  expect(start).toHaveBeenCalledOnce();
});
