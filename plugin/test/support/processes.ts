import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";

/** A process that has ended and not been reaped is not running. Linux may have no `ps`. */
export function isRunning(pid: number): boolean {
  if (process.platform !== "linux") {
    const { stdout, error } = spawnSync("ps", ["-o", "stat=", "-p", String(pid)], { encoding: "utf8" });
    if (error) throw error;
    return /^\s*[^Z\s]/.test(stdout);
  }
  try {
    return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}
