import { type ChildProcess, execFile, spawn } from "node:child_process";
import { join } from "node:path";
import type { Writable } from "node:stream";
import { gitSync } from "./git.ts";

/** A shell command together with everything that it starts. */
export interface ProcessTree {
  shell: ChildProcess;
  /** Ends every process. The shell emits `close` once they have let go of its output. */
  end(): void;
  /** The last resort when `close` doesn't follow `end`. */
  kill(): void;
}

// Reads `pid ppid pgid` rows and prints the process groups that descend from `root`:
// `timeout`, browsers and dev servers move to groups of their own.
const DESCENDANT_GROUPS = `
  { parent[$1] = $2; group[$1] = $3 }
  END {
    ours[root] = 1
    do {
      found = 0
      for (pid in parent)
        if (!(group[pid] in ours) && (parent[pid] in group) && (group[parent[pid]] in ours)) {
          ours[group[pid]] = found = 1
          print "-" group[pid]
        }
    } while (found)
  }`;

// The watchdog waits for our end of stdin to close, which the kernel does even after a SIGKILL.
// It is written in sh because process.execPath is the host's binary, it is forked twice so that
// the command has no child to wait for, and it ignores the `kill 0` of a script that cleans up.
const LAUNCHER = `
(
  exec </dev/null
  trap '' HUP INT TERM
  {
    read -r _ <&3
    groups=$(command -p ps -A -o pid= -o ppid= -o pgid= | command -p awk -v root=$$ '${DESCENDANT_GROUPS}')
    kill -s KILL -- $groups 0
  } 2>/dev/null &
)
exec "$(command -v bash || echo /bin/sh)" -c "$1" 3<&-`;

/** With `talks` the command keeps its input and its two outputs, and the watchdog gets a pipe of its own. */
function startOnPosix(command: string, cwd: string, env: NodeJS.ProcessEnv, talks = false): ProcessTree {
  const shell = spawn("/bin/sh", ["-c", `${talks ? "" : "exec 3<&0 </dev/null 2>&1"}${LAUNCHER}`, "sh", command], {
    cwd,
    env,
    detached: true,
    stdio: talks ? ["pipe", "pipe", "pipe", "pipe"] : ["pipe", "pipe", "ignore"],
  });
  const lifeline = (talks ? shell.stdio[3] : shell.stdin) as Writable | null;
  lifeline?.on("error", () => {});
  return {
    shell,
    end: () => lifeline?.end(),
    kill: () => {
      try {
        if (shell.pid) process.kill(-shell.pid, "SIGKILL");
      } catch {
        // The group is gone already.
      }
    },
  };
}

// Windows forgets a process's tree once a parent is gone, but Git's bash keeps process groups of its own. Its `ps`
// prints `pid ppid pgid winpid` after an optional letter. `set -m` keeps the watchdog out of the group that it ends.
const WINDOWS_WATCHDOG = `
exec 3<&0 </dev/null 2>&1
(
  exec >/dev/null 2>&1
  set -m
  {
    read -r _ <&3
    taskkill //F //T $(ps | awk -v group=$$ '{ sub(/^[A-Z]/, "") } $3 == group { print "//PID", $4 }')
  } &
)
exec 3<&-`;

let gitsBash: string | undefined;

/**
 * The `bash` on the PATH is WSL's, and cmd.exe takes a command in single quotes for a success. Git's bash takes no
 * fourth pipe, so a command that `talks` has no watchdog, and must end by itself when its input closes.
 */
function startOnWindows(command: string, cwd: string, env: NodeJS.ProcessEnv, talks = false): ProcessTree {
  gitsBash ??= join(gitSync(cwd, ["--exec-path"]).trim(), "..", "..", "..", "bin", "bash.exe");
  // In the environment, the command is safe from the quoting of a Windows command line.
  const shell = spawn(gitsBash, ["-c", 'eval "$AUTO_LOOP_COMMAND"'], {
    ...{ cwd, env: { ...env, AUTO_LOOP_COMMAND: `${talks ? "" : WINDOWS_WATCHDOG}\n${command}` } },
    windowsHide: true,
  });
  shell.stdin.on("error", () => {});
  return {
    shell,
    end: () => {
      shell.stdin.end();
      // Once the shell has exited, its id may belong to another process.
      if (shell.exitCode !== null) return;
      execFile("taskkill", ["/pid", String(shell.pid), "/T", "/F"], { windowsHide: true }, () => {});
    },
    kill: () => shell.kill(),
  };
}

export const startProcessTree = process.platform === "win32" ? startOnWindows : startOnPosix;
