/** The command that a prompt such as `/review 1234` names. */
export function readSlashCommand(prompt: string): { name: string; args: string } | undefined {
  const [, name, args = ""] = prompt.match(/^\/([\w:./-]+)(?:\s+(.*))?$/s) ?? [];
  return name ? { name, args } : undefined;
}
