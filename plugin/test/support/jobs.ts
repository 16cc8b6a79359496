/** A command that runs until the project has the file `.git/go`, or is gone. */
export const UNTIL_GO = `node -e "setInterval(() => (fs.existsSync('.git/go') || !fs.existsSync('.git')) && process.exit(), 50)"`;

export const WAITING = /Waiting up to .* background job/;
