import { isLive } from "../../engine/loop.ts";
import { listLine } from "../../messages/notices.ts";
import { changedSinceVerdict } from "../../runtime/history.ts";
import type { Store } from "../../store/index.ts";
import { worktreesOf } from "../../store/worktrees.ts";
import { hostOf } from "../../system/paths.ts";
import { jsonLine, print, printError } from "../print.ts";
import { describeStatus, factsOf, worktreeFactsOf } from "./describe.ts";
import { type Found, findDamage, findEveryLoop, findLoop, findLoops, hasFiles, noLoop } from "./find.ts";

/** Whether each loop's files have changed since its verdict, with one snapshot for each folder. */
function outdatedOf(loops: Found[]): Promise<boolean[]> {
  const snapshots = new Map<Store, Promise<string>>();
  const present = (store: Store): Promise<string> => {
    const snapshot = snapshots.get(store) ?? store.workspace.snapshot();
    snapshots.set(store, snapshot);
    return snapshot;
  };
  return Promise.all(
    loops.map((found) => hasFiles(found) && changedSinceVerdict(found.loop, () => present(found.store))),
  );
}

function showEveryProject(loops: Found[]): void {
  const folders = [...new Set(loops.map(({ layout }) => layout.directory))];
  const linesOf = (folder: string): string[] =>
    loops.flatMap(({ layout, loop }) => (layout.directory === folder ? [`  ${listLine(loop, Date.now())}`] : []));
  print(folders.map((folder) => [folder, ...linesOf(folder)].join("\n")).join("\n\n") || "No loop has run yet.");
}

async function describeLatest(loops: Found[]): Promise<string[]> {
  const latest = loops.length > 0 && findLoop(loops);
  const shown = loops.filter((found) => found === latest || isLive(found.loop) || found.worktree?.isFollowed);
  const outdated = await outdatedOf(shown);
  return shown.map((found, position) => describeStatus(found, outdated[position] === true));
}

function describePreparing(): string[] {
  return worktreesOf(process.cwd())
    .filter(({ isPreparing }) => isPreparing)
    .map(({ origin }) => `A worktree is being prepared for the branch ${origin.branch}.`);
}

export async function status(
  target: string | undefined,
  options: { json?: boolean; all?: boolean; follow?: boolean },
): Promise<void> {
  const everything = options.all ? findEveryLoop() : findLoops(process.cwd());
  if (options.follow) return (await import("./follow.ts")).follow(findLoop(everything, target), options.json ?? false);
  const loops = target ? [findLoop(everything, target)] : everything;
  if (loops.length > 0 || options.json) for (const text of findDamage(process.cwd())) printError(text);
  if (options.json) {
    const outdated = await outdatedOf(loops);
    const facts = loops.map((found, position) => ({
      ...factsOf(found.loop),
      ...worktreeFactsOf(found.worktree),
      host: hostOf(found.layout),
      directory: found.layout.directory,
      changedSinceVerdict: outdated[position],
    }));
    process.stdout.write(jsonLine(facts));
  } else if (options.all && !target) showEveryProject(loops);
  else print([...(await describeLatest(loops)), ...(target ? [] : describePreparing())].join("\n\n") || noLoop());
}
