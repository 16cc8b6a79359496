import { PLUGIN_ID } from "../common.ts";

const text = { type: "string" } as const;

/** How the server side reaches the terminal: OpenCode 2 has no other notice that costs no model call. */
export const CHANNEL = {
  id: PLUGIN_ID,
  methods: {},
  events: {
    notice: {
      schema: {
        type: "object",
        properties: { sessionID: text, message: text, variant: text, weight: text },
        required: ["sessionID", "message", "variant"],
      },
    },
    follow: { schema: { type: "object", properties: { from: text, to: text }, required: ["from", "to"] } },
  },
} as const;

/** As much of the built-in `/goal` as it takes to ask whether one is running. */
export const GOAL = {
  id: "opencode.goal",
  methods: { get: { input: { type: "object" }, output: {} } },
  events: {},
} as const;
