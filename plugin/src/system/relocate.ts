/** Replaces a folder's path where it stands as one: `/app` is not in `/app-venv`, `src/app` or `$(pwd)/app`. */
export function relocate(text: string, from: string, to: string): string {
  return text.replaceAll(from, (found, at: number) => {
    // An option such as `-I` may touch its path.
    const isTail = /(?<!(^|\s)-)[\p{L}\d_.~*})]$/u.test(text.slice(0, at));
    const isHead = /^[\p{L}\d_.@+-]/u.test(text.slice(at + from.length));
    return isTail || isHead ? found : to;
  });
}
