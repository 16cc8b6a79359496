import { describeAgent } from "./agent-cases.ts";
import { headlessClaude } from "./harness/claude.ts";

describeAgent(headlessClaude);
