/** Where a repository is. It holds nothing of the URL's user info, so any of it may be shown. */
export interface RemoteAddress {
  /** In lower case, without a port. */
  host: string;
  /** The address of the forge's pages, with any sub-path. For an SSH remote it is a guess. */
  site: string;
  owner: string;
  name: string;
  isSsh: boolean;
}

/** `git@host:owner/name`. A slash before the colon makes it a path, and so does a drive's letter. */
const SCP_LIKE = /^(?:[^/\\]*@)?(\[[^\]]+\]|[^/\\:@]{2,}):(?!\/\/|:)\/?(.*)$/;
const SSH = ["ssh:", "git+ssh:", "ssh+git:"];
const NAME = /^(?!\.+$)[\w.-]+$/;

/** Nothing for a remote that no forge can have, such as a folder. */
export function readRemote(remoteUrl: string): RemoteAddress | undefined {
  const address = remoteUrl.includes("://") ? remoteUrl : remoteUrl.replace(SCP_LIKE, "ssh://$1/$2");
  if (!URL.canParse(address)) return undefined;
  const url = new URL(address);
  const isSsh = SSH.includes(url.protocol);
  if (!isSsh && !["http:", "https:"].includes(url.protocol)) return undefined;
  const folders = url.pathname.split("/").filter(Boolean);
  const name = folders.pop()?.replace(/\.git$/, "") ?? "";
  const owner = folders.pop() ?? "";
  if (!NAME.test(owner) || !NAME.test(name) || !url.hostname) return undefined;
  const host = url.hostname.toLowerCase();
  return { host, site: isSsh ? `https://${host}` : [url.origin, ...folders].join("/"), owner, name, isSsh };
}

export function pageOf({ site, owner, name }: RemoteAddress): string {
  return `${site}/${owner}/${name}`;
}
