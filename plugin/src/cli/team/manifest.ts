import { z } from "zod";
import { Refusal } from "../../basics/refusal.ts";
import { isOlder } from "../../basics/version.ts";
import { validate } from "../../options/validate.ts";
import { readJsonFile } from "../../store/settings.ts";
import { portablePath } from "../../system/paths.ts";
import { digest } from "../../system/text.ts";
import { VERSION } from "../version.ts";
import { type Change, plain, textAt, write } from "./changes.ts";
import type { InstallTarget } from "./place.ts";

const schema = z.object({ version: z.string().optional(), files: z.record(z.string(), z.string()).default({}) });

/** A hash of each file as `init` wrote it. It tells an old file, which may be replaced, from an edited one. */
export class Manifest {
  /** The release that ran `init` last. */
  readonly version: string | undefined;
  readonly #place: InstallTarget;
  readonly #hashes: Map<string, string>;

  constructor(place: InstallTarget) {
    const { version, files } = validate(schema, readJsonFile(place.manifest) ?? {}, place.manifest);
    this.version = version;
    this.#place = place;
    this.#hashes = new Map(Object.entries(files));
  }

  refuseDowngrade(): void {
    if (!this.version || !isOlder(VERSION, this.version)) return;
    throw new Refusal(
      `Auto Loop ${this.version} is set up here, and this command is ${VERSION}. Upgrade the command, or delete ${this.#place.manifest} and ${this.#place.copy} to go back.`,
    );
  }

  wrote(path: string): boolean {
    return this.#hashes.has(this.#key(path));
  }

  /** Whether the file is there, and is not what `init` wrote. */
  isEdited(path: string): boolean {
    const text = textAt(path);
    return text !== undefined && digest(plain(text)) !== this.#hashes.get(this.#key(path));
  }

  write(path: string, text: string): Change[] {
    const changes = write(path, text);
    if (changes.length > 0 && this.isEdited(path)) return [{ action: "keep", path }];
    this.#hashes.set(this.#key(path), digest(plain(text)));
    return changes;
  }

  remove(path: string): Change {
    if (this.isEdited(path)) return { action: "keep", path };
    this.#hashes.delete(this.#key(path));
    return { action: "remove", path };
  }

  save(keepVersion: boolean): Change[] {
    const version = keepVersion ? this.version : VERSION;
    const files = Object.fromEntries([...this.#hashes].sort(([one], [other]) => (one < other ? -1 : 1)));
    return write(this.#place.manifest, `${JSON.stringify({ version, files }, null, 2)}\n`);
  }

  #key(path: string): string {
    return portablePath(this.#place.root, path);
  }
}
