import { fromRecords, git, repositoryRoot } from "../system/git.ts";
import { firstBytes } from "../system/utf8.ts";
import { isTreeId, writeTree } from "./git-snapshot.ts";
import { type PlainSnapshots, plainSnapshots } from "./plain-snapshot.ts";

export interface Changes {
  /** With forward slashes, from the top of the repository or, without git, from the workspace's directory. */
  files: string[];
  /** Lines. Both are 0 without git. */
  added: number;
  removed: number;
}

export interface Workspace {
  readonly directory: string;
  /** The project's private folder, outside it. */
  readonly store: string;
  /** An id of the content: the same content gives the same id. Rejects if git can't store it. */
  snapshot(): Promise<string>;
  /** Empty when the two can't be compared: one has been pruned, or another process took it without git. */
  changes(from: string, to: string): Promise<Changes>;
  /** A unified diff of at most `maxBytes`, marked if cut. Undefined when git doesn't hold both snapshots. */
  diff(from: string, to: string, maxBytes: number): Promise<string | undefined>;
}

const DIFF_CUT = "\n[… diff cut …]";

/** Shared, so that every workspace opened on a directory knows the same snapshots. */
const plainByDirectory = new Map<string, PlainSnapshots>();

/** Looks for the repository at each call, since a task may begin with `git init`. */
export function openWorkspace(directory: string, store: string): Workspace {
  const plain = plainByDirectory.get(directory) ?? plainSnapshots(directory);
  plainByDirectory.set(directory, plain);

  async function compare(from: string, to: string, flags: string[], maxBytes?: number): Promise<string | undefined> {
    const root = isTreeId(from) && isTreeId(to) && (await repositoryRoot(directory));
    if (!root) return undefined;
    const args = [
      "-c",
      "core.quotePath=false",
      "diff-tree",
      "-r",
      "--ignore-submodules=none",
      ...flags,
      from,
      to,
      "--",
    ];
    return git(root, args, { maxBytes }).catch(() => undefined);
  }

  return {
    directory,
    store,

    async snapshot() {
      const root = await repositoryRoot(directory);
      return root ? writeTree(root, store) : plain.take();
    },

    async changes(from, to) {
      if (from === to) return { files: [], added: 0, removed: 0 };
      const counts = await compare(from, to, ["-z", "--numstat", "--no-renames"]);
      if (counts === undefined) return { files: plain.changedFiles(from, to), added: 0, removed: 0 };
      const changes: Changes = { files: [], added: 0, removed: 0 };
      for (const record of fromRecords(counts)) {
        const [added, removed, ...path] = record.split("\t");
        changes.files.push(path.join("\t"));
        // A binary file has "-" for both.
        changes.added += Number(added) || 0;
        changes.removed += Number(removed) || 0;
      }
      return changes;
    },

    async diff(from, to, maxBytes) {
      const patch = await compare(from, to, ["--patch", "--find-renames"], maxBytes + 1);
      if (patch === undefined || Buffer.byteLength(patch) <= maxBytes) return patch;
      return firstBytes(firstBytes(patch, maxBytes - Buffer.byteLength(DIFF_CUT)) + DIFF_CUT, maxBytes);
    },
  };
}
