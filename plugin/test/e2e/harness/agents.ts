import { headlessAcp } from "./acp.ts";
import { headlessClaude } from "./claude.ts";
import { headlessCodex } from "./codex.ts";
import { headlessPi } from "./pi.ts";

/** What `auto-loop run --host` drives besides OpenCode. */
export const agents = [headlessClaude, headlessCodex, headlessPi, headlessAcp];
