import { testAuthority } from "./tls.ts";
import { storeSecrets } from "./vault.ts";
import { World } from "./world.ts";

export const SECRET = "tok_9fK2/xQ+7mZp4Lw8Rv1Tb6";

/** A user who trusts a test's authority, and has `SECRET` in the vault as TEAM_TOKEN. */
export async function worldWithSecret(files = {}) {
  const world = new World(files);
  const authority = testAuthority();
  Object.assign(world.env, authority.env);
  await storeSecrets(world, { TEAM_TOKEN: SECRET });
  return { world, authority };
}

/** A policy that allows the host of each credential. Their secret is TEAM_TOKEN, unless one names another. */
export function granting(credentials, alsoAllowed = []) {
  const allow = [...credentials.map(({ host }) => host), ...alsoAllowed];
  return { network: { allow, credentials: credentials.map((each) => ({ secret: "TEAM_TOKEN", ...each })) } };
}

/** Prints every process's variables and arguments, and every file that a sandbox is given or can write. */
export const DUMP_INSIDE = `cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline /etc/npmrc /etc/*.pem 2>/dev/null
  find . "$HOME" /tmp /var/tmp -type f -size -1000k -exec cat {} + 2>/dev/null; true`;
