// The hosts supply these modules at run time. This is as much of them as the panel uses.

declare module "solid-js" {
  export function createSignal<T>(
    value: T,
    options?: { equals(one: T, other: T): boolean },
  ): [() => T, (value: T) => void];
  export function createEffect(effect: () => void): void;
  export function catchError<T>(run: () => T, onError: (error: Error) => void): T | undefined;
}

declare module "@opentui/solid" {
  export interface Element {
    /** Only a scrollbox has this. */
    scrollBy(amount: number, unit: "viewport" | "content"): void;
  }
  export function createElement(tag: "box" | "scrollbox" | "text" | "span"): Element;
  export function spread(element: Element, properties: object): void;
}
