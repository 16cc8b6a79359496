import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/** A webhook on loopback that keeps what it is sent. The path /gone answers 404. */
export async function startInbox() {
  const posts = [];
  const server = createServer(async (request, response) => {
    posts.push({ method: request.method, path: request.url, headers: request.headers, body: await text(request) });
    response.writeHead(request.url === "/gone" ? 404 : 200).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { posts, url: `http://127.0.0.1:${server.address().port}` };
}
