import type { Layout } from "../system/paths.ts";
import { Workspace } from "../workspace/workspace.ts";
import { Owners } from "./owners.ts";
import { Records } from "./records.ts";
import type { StateFiles } from "./state-files.ts";

/** What is stored about one project's loops, outside the project. */
export interface Store {
  records: Records;
  owners: Owners;
  workspace: Workspace;
}

/** Only the process that runs a loop reads and writes its state file. */
export interface OwnersStore extends Store {
  files: StateFiles;
}

export function openStore(layout: Layout): Store {
  const records = new Records(layout);
  const workspace = new Workspace(layout.directory, records.root);
  return { records, owners: new Owners(records), workspace };
}
