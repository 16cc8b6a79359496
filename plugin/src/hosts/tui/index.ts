import { PLUGIN_ID } from "../common.ts";
import { tui } from "./opencode1.ts";
import { setup } from "./opencode2.ts";

/** OpenCode 1 calls `tui`, and OpenCode 2 `setup`. */
export default { id: PLUGIN_ID, tui, setup };
