import { messageOf } from "../../../basics/refusal.ts";
import { git, headOf, repositoryRoot } from "../../../system/git.ts";
import { Remote } from "../../../workspace/remote.ts";
import { reach } from "../../pull/destination.ts";
import { type Diagnosis, ok, warning } from "./diagnosis.ts";

/** Does what `--pr` does before its first turn. Other loops need no remote, so a failure is only a warning. */
export async function checkForge(directory: string): Promise<Diagnosis[]> {
  const root = await repositoryRoot(directory);
  const head = root && (await headOf(root));
  if (!root || !head || !(await git(root, ["remote"]))) return [];
  try {
    const { remote, forge } = await reach(await Remote.of(root), head);
    if (forge) return [ok(`--pr can push to ${remote.name}, and open a pull request on ${forge.name}: ${forge.url}`)];
    return [ok(`--pr can push to ${remote.name}. That is not GitHub, Gitea or Forgejo, so the text goes to a file`)];
  } catch (error) {
    return [warning("--pr and ship can't open a pull request here", messageOf(error))];
  }
}
