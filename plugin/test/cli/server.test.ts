import { expect, test, vi } from "vitest";
import { Http } from "../../src/cli/server/http.ts";
import { attachServer } from "../../src/cli/server/index.ts";
import { frozenServer } from "./frozen-server.ts";

test("a request that is never answered fails, and an event stream may stay quiet for longer", async () => {
  const { url, streams } = await frozenServer();
  const http = new Http(url, "user", "password", 1000);
  const [onEvent, onEnd] = [vi.fn(), vi.fn()];
  await http.listen("/global/event", onEvent, onEnd);
  await expect(http.call("GET", "/session/status?directory=x")).rejects.toThrow(
    "OpenCode did not answer GET /session/status.",
  );
  streams[0].write('data: {"cut\n\n: a comment\n\ndata: {"type":"late"}\n\n');
  await vi.waitFor(() => expect(onEvent).toHaveBeenCalledWith({ type: "late" }), 30_000);
  expect(onEnd).not.toHaveBeenCalled();
  http.close();
});

test("Ctrl+C ends the wait for a server that does not answer", async () => {
  const { url, unanswered } = await frozenServer({});
  const stopping = new AbortController();
  const attaching = attachServer(url, stopping.signal);
  await vi.waitUntil(() => unanswered.length > 0, 30_000);
  stopping.abort(new Error("Ctrl+C"));
  await expect(attaching).rejects.toThrow(/^Ctrl\+C$/);
});
