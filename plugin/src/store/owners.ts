import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { MINUTE } from "../basics/quantities.ts";
import type { Words } from "../messages/told.ts";
import { objectsIn } from "../system/json-lines.ts";
import { isAlive } from "../system/liveness.ts";
import { namesIn } from "../system/paths.ts";
import type { Records } from "./records.ts";

/** A process id alone proves little after a reboot, so an owner also has to have shown itself this recently. */
const LEASE_MS = MINUTE;
const RENEWAL_MS = LEASE_MS / 6;

const ORDERS = ["cancel", "pause", "block", "unanswered", "now", "accept"] as const;
export type Order = (typeof ORDERS)[number];

const WORDS_ENDING = ".words";

/**
 * Which process drives which loop. A loop belongs to whoever created its highest `owner.<n>` file, so of two that
 * try for it at once one wins, and an owner that was thought dead finds out before it acts again.
 */
export class Owners {
  readonly #records: Records;
  readonly #token = `${process.pid}-${randomBytes(4).toString("hex")}`;
  readonly #held = new Map<string, number>();
  /** The orders that are being obeyed. Obeying one may call `takeOrders` again, which must pass over it. */
  readonly #taking = new Set<string>();
  #shownAt = 0;

  constructor(records: Records) {
    this.#records = records;
  }

  #path(id: string, generation: number): string {
    return join(this.#records.folderOf(id), `owner.${generation}`);
  }

  #lease(token: string): string {
    return join(this.#records.root, "processes", token);
  }

  #current(id: string): { generation: number; token?: string } {
    let generation = 0;
    while (existsSync(this.#path(id, generation + 1))) generation += 1;
    return { generation, token: generation > 0 ? readFileSync(this.#path(id, generation), "utf8") : undefined };
  }

  /** Whether a live process, this one or another, owns the loop. */
  isDriven(id: string): boolean {
    const { token } = this.#current(id);
    // Another token with our pid counts as dead: in a container, a restarted host often gets the dead one's pid.
    return token === this.#token || (!token?.startsWith(`${process.pid}-`) && this.hasLiveOwner(id));
  }

  /** For an onlooker, which may share a process with the owner, as OpenCode 1's terminal does. */
  hasLiveOwner(id: string): boolean {
    const { token } = this.#current(id);
    return !!token && Date.now() - this.#lastShown(token) < LEASE_MS && isAlive(Number.parseInt(token, 10));
  }

  #lastShown(token: string): number {
    return statSync(this.#lease(token), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  }

  /** The last sign of life from the process that owned the loop at some time. 0 if it left in good order. */
  lastSignOfOwnerAt(id: string, at: number): number {
    const paths = Array.from({ length: this.#current(id).generation }, (_, index) => this.#path(id, index + 1));
    const path = paths.findLast((each) => statSync(each).mtimeMs <= at);
    return path ? this.#lastShown(readFileSync(path, "utf8")) : 0;
  }

  /** Takes a loop, unless it is active in the hands of another live process. */
  acquire(id: string, active: boolean): boolean {
    const { generation, token } = this.#current(id);
    if (token !== this.#token && active && this.isDriven(id)) return false;
    if (active) this.renew();
    return this.#succeed(id, generation, token);
  }

  /** Takes a stopped loop back once its borrower is done. One that has only just taken it has no lease yet. */
  reclaim(id: string): void {
    const { generation, token } = this.#current(id);
    const pid = Number.parseInt(token ?? "", 10);
    const isJustTaken =
      !!token &&
      pid !== process.pid &&
      isAlive(pid) &&
      Date.now() - statSync(this.#path(id, generation)).mtimeMs < RENEWAL_MS;
    if (!isJustTaken && !this.isDriven(id)) this.#succeed(id, generation, token);
  }

  /** Follows the owner of that generation. False if another process has done so first. */
  #succeed(id: string, generation: number, token: string | undefined): boolean {
    try {
      if (token !== this.#token) writeFileSync(this.#path(id, generation + 1), this.#token, { flag: "wx" });
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "EEXIST") return false;
      throw error;
    }
    this.#held.set(id, token === this.#token ? generation : generation + 1);
    return true;
  }

  holds(id: string): boolean {
    const generation = this.#held.get(id);
    return generation !== undefined && !existsSync(this.#path(id, generation + 1));
  }

  /** Call at least every few seconds while a loop is active. */
  renew(): void {
    if (Math.abs(Date.now() - this.#shownAt) < RENEWAL_MS) return;
    mkdirSync(join(this.#records.root, "processes"), { recursive: true });
    writeFileSync(this.#lease(this.#token), `${Date.now()}`);
    this.#shownAt = Date.now();
  }

  release(): void {
    if (this.#shownAt === 0) return;
    rmSync(this.#lease(this.#token), { force: true });
    this.#shownAt = 0;
  }

  get #orders(): string {
    return join(this.#records.root, "orders");
  }

  /** Leaves an order for the loop's owner. */
  order(id: string, order: Order): void {
    mkdirSync(this.#orders, { recursive: true });
    writeFileSync(join(this.#orders, `${id}.${order}`), "");
  }

  /** Leaves words for the loop's owner. What it returns tells whether they have been taken. */
  tell(id: string, words: Words): () => boolean {
    const draft = join(this.#orders, `${id}.${Date.now()}-${randomBytes(4).toString("hex")}`);
    mkdirSync(this.#orders, { recursive: true });
    writeFileSync(draft, JSON.stringify(words));
    renameSync(draft, draft + WORDS_ENDING);
    return () => !existsSync(draft + WORDS_ENDING);
  }

  /** Hands over what was left for the loops that this process holds. Words stay on disk until they are stored. */
  takeOrders(obey: (id: string, order: Order | Words) => void): void {
    for (const name of namesIn(this.#orders).sort()) {
      const [id = "", written] = name.split(".");
      const path = join(this.#orders, name);
      if (!this.holds(id) || this.#taking.has(name) || !existsSync(path)) continue;
      const order = name.endsWith(WORDS_ENDING)
        ? objectsIn<Words>([readFileSync(path, "utf8")])[0]
        : ORDERS.find((known) => known === written);
      if (!order) continue;
      this.#taking.add(name);
      try {
        obey(id, order);
      } finally {
        rmSync(path, { force: true });
        this.#taking.delete(name);
      }
    }
  }
}
