// Who may write to a repository on Gitea. Its own answer is for admins only, and calls a team's writers readers.
import { ifDeclined } from "./answers.ts";
import type { GiteaApi } from "./gitea-api.ts";
import type { RemoteAddress } from "./remote.ts";

interface Team {
  id: number;
  permission: string;
  units_map?: Record<string, string> | null;
}

const NO_ORGANIZATION = 405;

function teamWrites({ permission, units_map }: Team): boolean {
  return (
    ["admin", "owner"].includes(permission) || ["write", "admin", "owner"].includes(units_map?.["repo.code"] ?? "")
  );
}

/** False too where the token can't tell, as for a writer in another team when some team only reads. */
export async function mayWriteOnGitea(api: GiteaApi, { owner, name }: RemoteAddress, user: string): Promise<boolean> {
  const repo = `repos/${owner}/${name}`;
  // These are the writers, and the members of any team of the repository, even one that only reads.
  const assignees = await api.get<Array<{ login: string }>>(`${repo}/assignees`);
  if (!assignees.some(({ login }) => login.toLowerCase() === user.toLowerCase())) return false;
  const teams = (await api.get<Team[]>(`${repo}/teams`).catch(ifDeclined(NO_ORGANIZATION))) ?? [];
  if (teams.every(teamWrites)) return true;

  // A team shows its members only to them and to the organization's owners.
  for (const { id } of teams.filter(teamWrites)) {
    if (await api.request("GET", `teams/${id}/members/${user}`).catch(ifDeclined(403, 404))) return true;
  }
  const role = await api
    .get<{ is_owner: boolean }>(`users/${user}/orgs/${owner}/permissions`)
    .catch(ifDeclined(403, 404));
  if (!role) return false;
  if (role.is_owner) return true;

  // One who is not in the organization is in no team, so must be a writer. Only a member is told who is.
  const membership = (login: string): Promise<unknown> =>
    api.request("GET", `orgs/${owner}/members/${login}`).catch(ifDeclined(404));
  const { login } = await api.get<{ login: string }>("user");
  return Boolean(await membership(login)) && !(await membership(user));
}
