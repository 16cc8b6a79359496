import type { Catalog, Dialect, Server } from "./api.ts";
import { serverEvents } from "./events.ts";
import type { Http } from "./http.ts";
import { openCode1 } from "./opencode1.ts";
import { openCode2 } from "./opencode2.ts";

export const USER = "opencode";

export async function connect(http: Http, major: 1 | 2): Promise<Server & Catalog> {
  const { api, eventPath, translate }: Dialect<never> = major === 1 ? openCode1(http) : openCode2(http);
  const { emit, subscribe } = serverEvents();
  let loss: string | undefined;
  await http.listen<never>(
    eventPath,
    (raw) => {
      const event = translate(raw);
      if (event) emit(event);
    },
    () => {
      loss = "The connection to the OpenCode server was lost.";
    },
  );
  return {
    ...api,
    isPrivate: false,
    loss: () => loss,
    subscribe,
    close: async () => http.close(),
  };
}
