import { writeFileSync } from "node:fs";
import writeFileAtomic from "write-file-atomic";

/** On Windows a scanner or an editor holds a file for a moment, and the rename fails meanwhile. */
const TRANSIENT_CODES = ["EPERM", "EBUSY", "EACCES"];
const WAITS_MS = [10, 50, 200];

/** All or nothing: after a failure the old file is whole. */
export function writeWhole(path: string, text: string | Buffer, waits = WAITS_MS): void {
  try {
    // write-file-atomic misses a short write, so the text is written here, and the library only flushes and renames.
    writeFileAtomic.sync(path, "", { tmpfileCreated: (temporary) => writeFileSync(temporary, text) });
  } catch (error) {
    const { code = "", syscall } = error as NodeJS.ErrnoException;
    const [wait, ...later] = waits;
    if (!wait || syscall !== "rename" || !TRANSIENT_CODES.includes(code)) throw error;
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, wait);
    writeWhole(path, text, later);
  }
}
