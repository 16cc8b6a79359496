import type { Layout } from "../system/paths.ts";
import { Workspace } from "../workspace/workspace.ts";
import { Owners } from "./owners.ts";
import { Records } from "./records.ts";
import { StateFiles } from "./state-files.ts";

/** All that is stored about one project's loops. */
export interface Store {
  records: Records;
  owners: Owners;
  files: StateFiles;
  workspace: Workspace;
}

export function openStore(layout: Layout): Store {
  const records = new Records(layout);
  const workspace = new Workspace(layout.directory, records.root);
  return { records, owners: new Owners(records), files: new StateFiles(layout), workspace };
}
