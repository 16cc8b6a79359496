import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { relocate } from "../system/relocate.ts";
import { inScratchCopy, type Scratch, type ScratchRequest } from "../workspace/scratch.ts";
import type { Place } from "./proof.ts";

/** Where a command runs. In a scratch copy, `redirect` and `env` keep it from finding its way to the real folder. */
export interface Site {
  directory: string;
  redirect?(command: string): string;
  env?: NodeJS.ProcessEnv;
}

export function inCopyOf<T>(
  { workspace, directory, signal }: Place,
  snapshots: Pick<ScratchRequest, "snapshot" | "present">,
  use: (site: Required<Site>, scratch: Scratch) => Promise<T>,
): Promise<T> {
  return inScratchCopy(workspace, { ...snapshots, keepUntil: signal }, (copy, scratch) => {
    // The host may know the project's folder by a path that is not the real one.
    const redirect = (text: string): string => scratch.relocate(relocate(text, directory, copy));
    // An editable install in an environment outside the project leads back to the real folder, and uv would point it
    // at the copy for good.
    const sources = [join(copy, "src"), copy].filter((folder) => existsSync(folder));
    const theirs = redirect(process.env.PYTHONPATH ?? "") || [];
    const env = { ...scratch.env, PYTHONPATH: [theirs, sources].flat().join(delimiter), UV_NO_SYNC: "1" };
    return use({ directory: copy, redirect, env }, scratch);
  });
}
