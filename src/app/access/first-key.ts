import { activeKeys, findKey, type Key, listKeys, statusOf } from "../../access/keys.ts";
import { DEFAULT_TENANT } from "../../access/tenants.ts";
import { canonicalHost, isLoopback } from "../../base/addresses.ts";
import { PaddockError } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import { Secret } from "../../base/secret.ts";
import { withLock } from "../../store/locks.ts";
import type { App } from "../app.ts";
import type { Settings } from "../service/settings.ts";
import { createKey, revokeKey } from "./keys.ts";

type Door = Pick<Settings, "host" | "token">;

/** The token's key is `created_by` this. */
const VARIABLE = "PADDOCK_TOKEN";
/** Only its hash is kept, so its name must remember that it is short. */
const WEAK_NAME = "weak token";
const ADMIN = { tenant: DEFAULT_TENANT, roles: ["admin" as const], expires_at: null };
const GOOD_TOKEN = "Make one with `openssl rand -hex 24`.";

function isExposed({ host }: Door): boolean {
  return !isLoopback(canonicalHost(host) ?? "");
}

function isWeak(token: string): boolean {
  return token.length < LIMITS.tokenCharactersFloor;
}

/** Before the server listens: refuses a token that is unfit for its address, and warns of plain HTTP. */
export function checkExposure({ warn }: App, door: Door): void {
  const { host, token } = door;
  if (token !== undefined && (/[^!-~]/.test(token) || token.length > LIMITS.tokenCharacters)) {
    const rule = `up to ${LIMITS.tokenCharacters} ASCII characters, with no space or line break`;
    throw new PaddockError(
      "usage",
      `${VARIABLE} cannot be sent in a header: it must be ${rule}.`,
      GOOD_TOKEN,
    );
  }
  if (token !== undefined && isWeak(token)) {
    const weakness = `${VARIABLE} has fewer than ${LIMITS.tokenCharactersFloor} characters, and could be guessed`;
    if (isExposed(door))
      throw new PaddockError("usage", `${weakness} by whoever reaches ${host}.`, GOOD_TOKEN);
    warn(`${weakness}. It is accepted only on loopback. ${GOOD_TOKEN}`);
  }
  if (isExposed(door)) {
    warn(`Paddock has no TLS, so on ${host} keys and prompts travel in the clear. Put a TLS proxy in front.`);
  }
}

/** Sees to it that the server has an admin key. Returns one that had to be made, which is shown this once. */
export function ensureFirstKey(app: App, door: Door): Promise<Secret | undefined> {
  const ifStuck = new PaddockError(
    "failed",
    "Another server on this home is stuck starting.",
    "End it first.",
  );
  return withLock(app.store, "first key", ifStuck, () => settleFirstKey(app, door));
}

/** The token's, or else the oldest that may administer the default project. */
export async function firstAdminKey({ store }: App): Promise<Key | undefined> {
  const keys = await listKeys(store, DEFAULT_TENANT);
  const admins = keys.filter((key) => statusOf(key) === "active" && key.roles.includes("admin"));
  return admins.find((key) => key.created_by === VARIABLE) ?? admins[0];
}

async function settleFirstKey(app: App, door: Door): Promise<Secret | undefined> {
  if (door.token !== undefined) {
    await adoptToken(app, new Secret(door.token));
    return undefined;
  }
  if (isExposed(door))
    await retireTokens(app, "it is too short for this address", ({ name }) => name === WEAK_NAME);
  if (await firstAdminKey(app)) return undefined;
  return (await createKey(app, { ...ADMIN, name: "first" })).text;
}

async function adoptToken(app: App, token: Secret): Promise<void> {
  const known = await findKey(app.store, token);
  await retireTokens(app, "the variable has changed", ({ id }) => id !== known?.id);
  if (!known) {
    const name = isWeak(token.reveal()) ? WEAK_NAME : "token";
    await createKey({ ...app, actor: VARIABLE }, { ...ADMIN, name }, token);
    return;
  }
  const remedy = "Set another, or make a key with `paddock keys create`.";
  const status = statusOf(known);
  if (status !== "active") app.warn(`${VARIABLE} is ${known.id}, which is ${status} and stays so. ${remedy}`);
  else if (known.tenant !== DEFAULT_TENANT || !known.roles.includes("admin")) {
    const standing = `${known.roles.join(", ")} in project ${known.tenant}`;
    app.warn(`${VARIABLE} is ${known.id}, which stays ${standing}. ${remedy}`);
  }
}

async function retireTokens(app: App, why: string, isUnfit: (key: Key) => boolean): Promise<void> {
  const tokens = (await activeKeys(app.store, DEFAULT_TENANT)).filter((key) => key.created_by === VARIABLE);
  for (const key of tokens.filter(isUnfit)) {
    await revokeKey(app, key, why);
    app.warn(`The earlier ${VARIABLE}, ${key.id}, is now revoked: ${why}.`);
  }
}
