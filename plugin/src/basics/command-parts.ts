/** A command line and each command in it. A rule that allows `npm *` must not allow what is chained behind npm. */
export function withItsParts(command: string): string[] {
  const parts = command.split(/(?<!>)&|[;|\n`)]|[$<>]?\(/).map((part) => part.trim());
  return [command, ...parts.filter(Boolean)];
}
