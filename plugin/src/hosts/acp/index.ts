import type { StartAgent } from "../driven/agent.ts";

export const startAcp: StartAgent = () => Promise.reject(new Error("not written yet"));
