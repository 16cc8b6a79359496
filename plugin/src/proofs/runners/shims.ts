// Small scripts that stand before a program on the PATH. Unlike a variable, they reach it however a Makefile or a script
// starts it, and replace nothing of the project's.

import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { quoteForShell } from "../../system/shell.ts";

/** The shim leaves the PATH, so a test that starts the same program gets the real one. */
const HEAD = `#!/bin/sh
before=$PATH own=\${0%/*}
case $PATH in *"$own":*) PATH=\${PATH%%"$own":*}\${PATH#*"$own":} ;; esac
`;

/** If its first word is one of `after`, `program` gets the `added` arguments there and loses the `dropped`. */
function withArguments(program: string, after: string, added: string, dropped: string): string {
  return `word=
for word do case $word in -q|--quiet|+*|nextest) ;; *) break ;; esac; done
case $word in ${after}) ;; *) exec ${program} "$@" ;; esac
for each do
  shift
  case $each in ${dropped}) continue ;; esac
  set -- "$@" "$each"
  if [ "$each" = "$word" ]; then set -- "$@" ${added}; word=/; fi
done
exec ${program} "$@"
`;
}

/**
 * Each shim makes its runner run and name every test. Go gets -v, not -json, as a later command may read the
 * output.
 */
export const SHIMS = {
  go: withArguments("go", "test", "-v", "-failfast"),
  cargo: `[ "$1" = run ] && exec cargo "$@"\n${withArguments("cargo", "t|test|run", "--no-fail-fast", "-q|--quiet|--fail-fast|--no-fail-fast")}`,
};

/** For a script that sets NODE_OPTIONS itself. This one stays on the PATH, since npm runs on Node too. */
export function nodeShim(options: string): string {
  return `real=$(command -v node) PATH=$before ours=${quoteForShell(options)}
case $NODE_OPTIONS in *"$ours"*) ;; *) export NODE_OPTIONS="$NODE_OPTIONS $ours" ;; esac
exec "$real" "$@"
`;
}

export function writeShim(folder: string, program: string, script: string): void {
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, program), HEAD + script, { mode: 0o755 });
}
