import type { StartAgent } from "../driven/agent.ts";

export const startClaude: StartAgent = () => Promise.reject(new Error("not written yet"));
