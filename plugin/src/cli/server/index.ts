export type { Address, Server, ServerEvent, Speaker } from "./api.ts";
export { attachServer } from "./connect.ts";
export { findOpenCode, type OpenCode } from "./find.ts";
export { type ServerOptions, startServer } from "./start.ts";
