export type { Address, ListedCommand, Server, ServerEvent, Speaker } from "./api.ts";
export { attachServer } from "./attach.ts";
export { findOpenCode, type OpenCode } from "./find.ts";
export { startServer } from "./start.ts";
