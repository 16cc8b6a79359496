import { join } from "node:path";
import { DIFF_CUT, MB } from "../basics/quantities.ts";
import { fromRecords, repositoryRoot, succeeds, toRecords } from "../system/git.ts";
import { holdsHome, isRepository, portablePath, realPathOf } from "../system/paths.ts";
import { firstBytes } from "../system/utf8.ts";
import { copyBorrowed } from "./borrowing.ts";
import { type Hunk, readHunks } from "./hunks.ts";
import { MANIFEST, type Manifest, readManifest, WITHOUT_MANIFEST } from "./manifest.ts";
import { Repository } from "./repository.ts";
import { type Taken, takeSnapshot } from "./snapshot.ts";

const LARGEST_PATCH = 16 * MB;

export interface Changes {
  /** With forward slashes, from the workspace's root. */
  files: string[];
  /** Lines. */
  added: number;
  removed: number;
}

/** A project's files, and the snapshots of them in its private repository. The same content has the same id. */
export class Workspace {
  /** The project's folder. */
  readonly directory: string;
  readonly repository: Repository;
  #taking: Promise<unknown> = Promise.resolve();
  #reading: Promise<unknown> = Promise.resolve();
  #copying?: Promise<void>;
  #underWay?: Promise<string>;
  #previous?: Taken;

  /** `store` is the project's private folder. Its snapshots can be read while `directory`, a worktree's, is gone. */
  constructor(directory: string, store: string) {
    this.directory = realPathOf(directory);
    this.repository = new Repository(join(store, "checkpoints.git"));
  }

  /**
   * Snapshots are of the whole repository, so that a change outside the project's folder is seen. `prefix` leads from
   * there to the folder. It is looked for each time, since a task may begin with `git init`.
   */
  async locate(): Promise<{ root: string; prefix: string }> {
    if (holdsHome(this.directory)) throw new Error("the project's folder is your home folder, or holds it");
    if (isRepository(this.directory)) return { root: this.directory, prefix: "" };
    const root = realPathOf((await repositoryRoot(this.directory)) ?? this.directory);
    const inside = portablePath(root, this.directory);
    return { root, prefix: inside && `${inside}/` };
  }

  snapshot({ thorough = false } = {}): Promise<string> {
    let onRead = (): void => {};
    const read = new Promise<void>((resolve) => {
      onRead = resolve;
    });
    const taken = this.#taking.then(async () => {
      const { root } = await this.locate();
      this.repository.create();
      this.#previous = await takeSnapshot(this.repository, root, { previous: this.#previous, thorough, onRead });
      return this.#previous.tree;
    });
    this.#underWay = taken;
    const end = (): void => {
      if (this.#underWay === taken) this.#underWay = undefined;
    };
    this.#taking = taken.then(end, end);
    this.#reading = Promise.race([read, this.#taking]);
    return taken;
  }

  /** The snapshot that is being taken, which may have read the files a moment ago, or else a new one. */
  currentSnapshot(): Promise<string> {
    return this.#underWay ?? this.snapshot();
  }

  /** Resolves once the snapshots under way have read the files, so that those may change again. Never rejects. */
  async hasRead(): Promise<void> {
    await this.#reading;
  }

  /** Resolves once every snapshot so far can be read whole, whatever becomes of the user's repository. */
  secure(): Promise<void> {
    this.#copying ??= copyBorrowed(this.repository).finally(() => {
      this.#copying = undefined;
    });
    return this.#copying;
  }

  async #compare(from: string, to: string, flags: string[], maxBytes?: number): Promise<string> {
    await this.secure();
    const args = ["diff-tree", "-r", ...flags, "--end-of-options", from, to, "--", WITHOUT_MANIFEST];
    return this.repository.git(args, { maxBytes });
  }

  /** Whether the snapshot still exists. Those of a loop that has long been paused may have been pruned. */
  has(snapshot: string): Promise<boolean> {
    return succeeds(this.repository.git(["cat-file", "-e", snapshot]));
  }

  /** Rejects if either snapshot is unknown. */
  async changes(from: string, to: string): Promise<Changes> {
    const changes: Changes = { files: [], added: 0, removed: 0 };
    if (from === to) return changes;
    for (const record of fromRecords(await this.#compare(from, to, ["-z", "--numstat", "--no-renames"]))) {
      const [added, removed, ...path] = record.split("\t");
      changes.files.push(path.join("\t"));
      // A binary file has "-" for both.
      changes.added += Number(added) || 0;
      changes.removed += Number(removed) || 0;
    }
    return changes;
  }

  /** What it takes to turn one snapshot into the other, file by file. */
  async differences(from: string, to: string): Promise<{ path: string; action: "create" | "overwrite" | "delete" }[]> {
    if (from === to) return [];
    const raw = await this.#compare(from, to, ["-z", "--name-status", "--no-renames"]);
    return [...raw.matchAll(/(\w)\0([^\0]+)\0/g)].map(([, status, path = ""]) => ({
      path,
      action: status === "A" ? "create" : status === "D" ? "delete" : "overwrite",
    }));
  }

  /** A unified diff of at most `maxBytes`, marked if cut. */
  async diff(from: string, to: string, maxBytes: number): Promise<string> {
    const patch = await this.#compare(from, to, ["--patch", "--find-renames"], maxBytes + 1);
    if (Buffer.byteLength(patch) <= maxBytes) return patch;
    return firstBytes(firstBytes(patch, maxBytes - Buffer.byteLength(DIFF_CUT)) + DIFF_CUT, maxBytes);
  }

  /** The lines that differ in each plain file of `to`. A file that has moved is compared with what it was. */
  async hunks(from: string, to: string): Promise<Map<string, Hunk[]>> {
    return readHunks(
      await this.#compare(from, to, ["--unified=0", "--find-renames", "--diff-filter=AMR"], LARGEST_PATCH),
    );
  }

  async files(snapshot: string): Promise<string[]> {
    const paths = fromRecords(await this.repository.git(["ls-tree", "-rz", "--name-only", snapshot]));
    return paths.filter((path) => path !== MANIFEST);
  }

  /** The first `maxBytes` of a file, if the snapshot has it. */
  async read(snapshot: string, path: string, maxBytes: number): Promise<string | undefined> {
    await this.secure();
    return this.repository.git(["cat-file", "blob", `${snapshot}:${path}`], { maxBytes }).catch(() => undefined);
  }

  manifest(snapshot: string): Promise<Manifest | undefined> {
    return readManifest((args) => this.repository.git(args), snapshot);
  }

  /** Writes some of a snapshot's files, or all of them, into another folder. */
  async copyOut(snapshot: string, folder: string, paths?: string[]): Promise<void> {
    await this.secure();
    await this.repository.withIndex(folder, async (index) => {
      await index.git(["read-tree", snapshot]);
      const all = async (): Promise<string> => index.git(["ls-files", "-z", "--", WITHOUT_MANIFEST]);
      await index.git(["checkout-index", "--force", "-z", "--stdin"], paths ? toRecords(paths) : await all());
    });
  }
}
