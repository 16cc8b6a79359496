import type { Server, ServerEvent } from "./api.ts";

/** A server's `subscribe`, and the function that tells its listeners. */
export function serverEvents(): Pick<Server, "subscribe"> & { emit(event: ServerEvent): void } {
  const listeners = new Set<(event: ServerEvent) => void>();
  return {
    emit(event) {
      for (const listener of listeners) listener(event);
    },
    subscribe(listener) {
      listeners.add(listener);
      return () => void listeners.delete(listener);
    },
  };
}
