import { createHash } from "node:crypto";
import { readFileSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { deflateSync, gunzipSync } from "node:zlib";
import { Repository } from "../../src/workspace/repository.ts";
import { writeFiles } from "../support/folders.ts";
import { Night } from "./night.ts";

type Dated = Record<string, { at: number; text: string }>;

interface GitFolder {
  objects: [type: string, latin1: string][];
  files: Record<string, string>;
}

/** A project and its private folder. `index` is the tree of what was staged. */
interface Left {
  files: Dated;
  index: string;
  git: GitFolder;
  store: Dated;
  checkpoints: GitFolder;
}

/** What the last release without ledgers left behind, each time in a process of its own. Never regenerate it. */
const LEFT: Record<string, Left> = JSON.parse(
  gunzipSync(readFileSync(new URL("released-rounds.json.gz", import.meta.url))).toString(),
);

function fill(folder: string, { objects, files }: GitFolder): void {
  writeFiles(folder, files);
  for (const [type, content] of objects) {
    const object = Buffer.from(`${type} ${content.length}\0${content}`, "latin1");
    const id = createHash("sha1").update(object).digest("hex");
    writeFiles(folder, { [`objects/${id.slice(0, 2)}/${id.slice(2)}`]: deflateSync(object) });
  }
}

/** A moment after every write so far and before any to come, by the file system's clock, which goes in steps. */
async function moment(night: Night): Promise<number> {
  const clock = (): number => {
    night.write({ ".git/clock": "" });
    return statSync(join(night.directory, ".git/clock")).ctimeMs;
  };
  const at = Math.ceil(clock()) + 1;
  await night.until(() => clock() > at + 1);
  return at;
}

/** A file's ctime can't be set. So the files are written in their order, and the stored times move to fit. */
export async function leftByRelease(name: string): Promise<Night> {
  const { files, index, git, store, checkpoints } = LEFT[name];
  const night = new Night();
  const { root } = night.it.records;
  await night.kill();
  const moments = [{ was: 0, is: await moment(night) }];
  for (const [path, { at, text }] of Object.entries(files).sort(([, one], [, other]) => one.at - other.at)) {
    night.write({ [path]: text });
    moments.push({ was: at, is: await moment(night) });
  }
  const moved = (at: number): number => moments.findLast(({ was }) => was <= at).is;
  for (const [path, { at, text }] of Object.entries(store)) {
    const here = text
      .replaceAll('"<project>"', JSON.stringify(night.directory))
      .replace(/\b\d{13}\b/g, (time) => `${moved(Number(time))}`);
    // No live process may pass for the owner.
    const gone = (token: string): string => token.replace(/\d+(?=-[\da-f]{8}$)/, "99999999");
    writeFiles(root, { [gone(path)]: gone(here) });
    utimesSync(join(root, gone(path)), moved(at) / 1000, moved(at) / 1000);
  }
  fill(join(night.directory, ".git"), git);
  night.git("read-tree", "--reset", index);
  const repository = new Repository(join(root, "checkpoints.git"));
  repository.create();
  fill(repository.folder, checkpoints);
  return night;
}
