import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { SECOND } from "../../../../basics/quantities.ts";
import {
  type Address,
  type Call,
  carryOut,
  type Engine,
  type InputOf,
  type Mod,
  type OutputOf,
  type Result,
  STILL_AT_WORK,
} from "../hooks/protocol.ts";

const LONGEST_REQUEST_MS = 20 * SECOND;
/** A socket's whole path has room for about 100 bytes. */
const LONGEST_FOLDER_BYTES = 70;

/** In a folder that only the user can enter. Node has no such sockets on Windows, where the token alone guards a port. */
async function listen(server: Server): Promise<Omit<Address, "token">> {
  if (process.platform === "win32") {
    await once(server.listen(0, "127.0.0.1"), "listening");
    return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
  }
  const folder = mkdtempSync(
    join(Buffer.byteLength(tmpdir()) > LONGEST_FOLDER_BYTES ? "/tmp" : tmpdir(), "auto-loop-"),
  );
  process.once("exit", () => rmSync(folder, { recursive: true, force: true }));
  const socketPath = join(folder, "socket");
  await once(server.listen(socketPath), "listening");
  return { url: "http://localhost", socketPath };
}

/** The child's end of the line to the mod. */
export class Channel {
  readonly #token = randomUUID();
  readonly #write: (line: string) => void;
  readonly #awaited = new Map<number, (result: Result) => void>();
  readonly #atWork = new Map<number, Promise<Result>>();
  #calls = 0;

  constructor(write: (line: string) => void) {
    this.#write = write;
  }

  async open(engine: Engine): Promise<Server> {
    const server = createServer((request, response) => {
      this.#serve(engine, request, response).catch(() => response.writeHead(400).end());
    });
    // Closing an idle connection could race the mod's next request.
    server.keepAliveTimeout = 0;
    this.#write(JSON.stringify({ ...(await listen(server)), token: this.#token } satisfies Address));
    return server;
  }

  async call<Name extends keyof Mod>(method: Name, ...[input]: InputOf<Mod[Name]>): Promise<OutputOf<Mod[Name]>> {
    const id = ++this.#calls;
    this.#write(JSON.stringify({ id, method, input } satisfies Call));
    const { value, error } = await new Promise<Result>((resolve) => this.#awaited.set(id, resolve));
    this.#awaited.delete(id);
    if (error !== undefined) throw new Error(error);
    return value as OutputOf<Mod[Name]>;
  }

  async #serve(engine: Engine, request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (request.headers.authorization !== this.#token) return void response.writeHead(403).end();
    const [, kind, id] = request.url?.split("/") ?? [];
    const message = await json(request);
    if (kind === "results") this.#awaited.get(Number(id))?.(message as Result);
    const result = kind === "results" ? {} : await this.#resultOf(engine, message as Call);
    response.writeHead(result ? 200 : STILL_AT_WORK).end(JSON.stringify(result));
  }

  /** Gives nothing if the call takes long. The mod then asks again under the same id. */
  async #resultOf(engine: Engine, call: Call): Promise<Result | undefined> {
    const work = this.#atWork.get(call.id) ?? carryOut(engine, call);
    this.#atWork.set(call.id, work);
    const result = await new Promise<Result | undefined>((resolve) => {
      const timer = setTimeout(() => resolve(undefined), LONGEST_REQUEST_MS);
      void work.then(resolve).finally(() => clearTimeout(timer));
    });
    if (result) this.#atWork.delete(call.id);
    return result;
  }
}
