import { once } from "node:events";
import { createServer } from "node:http";
import { onTestFinished } from "vitest";

const READY = {
  "/global/health": { version: "1.19.5" },
  "/command": [{ name: "auto-loop" }],
  "/config/providers": { providers: [{ id: "a", models: { one: {} } }] },
  "/config": {},
  "/agent": [],
  "/session": { id: "ses" },
  "/session/ses": {},
};

/** An OpenCode 1 that is ready to work and then freezes: it leaves every request beyond `routes` unanswered. */
export async function frozenServer(routes: object = READY) {
  const unanswered = [];
  const streams = [];
  const server = createServer((request, response) => {
    const [path] = request.url.split("?");
    response.setHeader("content-type", "application/json");
    if (path === "/global/event") {
      streams.push(response);
      response.write('data: {"payload":{}}\n\n');
    } else if (path in routes) response.end(JSON.stringify(routes[path]));
    else unanswered.push(path);
  });
  onTestFinished(() => void server.close().closeAllConnections());
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { url: `http://127.0.0.1:${server.address().port}`, unanswered, streams };
}
