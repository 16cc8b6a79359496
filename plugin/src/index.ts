import { PLUGIN_ID } from "./hosts/common.ts";
import { server } from "./hosts/opencode1/index.ts";
import { setup } from "./hosts/opencode2/index.ts";

/** OpenCode 1 calls `server`, and OpenCode 2 calls `setup`. */
export default { id: PLUGIN_ID, server, setup };
