import type { StartAgent } from "../driven/agent.ts";

export const startCodex: StartAgent = () => Promise.reject(new Error("not written yet"));
