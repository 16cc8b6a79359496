import { execFileSync } from "node:child_process";

function processes() {
  return execFileSync("ps", ["-A", "-o", "pid=,ppid=,stat="], { encoding: "utf8" })
    .split("\n")
    .map((line) => line.trim().split(/\s+/))
    .filter(([pid, , state]) => pid && !state.startsWith("Z"))
    .map(([pid, parent]) => ({ pid: Number(pid), parent: Number(parent) }));
}

/** Children first. */
export function descendantsOf(root: number, all = processes()): number[] {
  const children = all.filter(({ parent }) => parent === root).map(({ pid }) => pid);
  return [...children, ...children.flatMap((pid) => descendantsOf(pid, all))];
}

export const stillAlive = (pids: number[]) => processes().filter(({ pid }) => pids.includes(pid));

export function killAll(pids: number[]) {
  for (const pid of pids) {
    try {
      process.kill(pid, "SIGKILL");
    } catch {
      // It went with its parent.
    }
  }
}
