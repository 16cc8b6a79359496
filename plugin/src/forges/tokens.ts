export const GITHUB_TOKENS = ["GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"] as const;
const NAMES = ["GITEA_TOKEN", "FORGEJO_TOKEN", ...GITHUB_TOKENS] as const;

export type ForgeTokens = Partial<Record<(typeof NAMES)[number], string>>;

const taken: ForgeTokens = {};

/** Takes the forges' tokens out of our environment, so that no child inherits one. A later call gives them again. */
export function takeTokens(): ForgeTokens {
  for (const name of NAMES) {
    const token = process.env[name]?.trim();
    if (token) taken[name] = token;
    delete process.env[name];
  }
  return { ...taken };
}

/** The tokens taken so far, to hand to the detached process that takes this one's place. */
export const tokensTaken = (): ForgeTokens => ({ ...taken });
