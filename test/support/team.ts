import { generateKeyPairSync, sign } from "node:crypto";
import { keyId } from "../../src/audit/key.ts";
import { checkpointAfter } from "../../src/audit/line.ts";
import { serve } from "./server.ts";
import { World } from "./world.ts";

/** A server whose model follows `script`, as from `serve`, with `keyFor` and `laptop` bound to it. */
export async function teamServer(script, options = {}) {
  const served = await serve(script, options);
  return {
    ...served,
    keyFor: (name, more) => personKey(served.server, name, more),
    laptop: (key, files, worldOptions) => laptop(served.server, key, files, worldOptions),
  };
}

/** The text of a new key of that person. `more` may have `daily_cost_usd`. */
export async function personKey(server, name, more = {}) {
  return (await server.ok("POST", "/api/keys", { name, roles: ["gateway"], ...more })).key;
}

/** A user who has a person's key and no provider's, and whose only provider is the server, named `team`. */
function laptop({ url }, key, files = {}, options = {}) {
  const world = new World(files, options);
  const { FAKE_KEY: _, ...env } = world.env;
  world.env = { ...env, TEAM_KEY: key };
  world.configure({ providers: { team: { api: "paddock", base_url: url, api_key_env: "TEAM_KEY" } } });
  return world;
}

/** One call to the gateway, as a client of Chat Completions makes it. */
export function chatCall(server, key, more = {}, options = {}) {
  const body = { model: "coder", stream: true, messages: [{ role: "user", content: "Hello." }], ...more };
  return server.fetch("POST", "/gateway/fake/v1/chat/completions", { key, body, ...options });
}

/** An installation that is only its key: it signs a checkpoint at any place, after any hash. */
export function signingInstallation(installation = "0123456789abcdef") {
  const { publicKey, privateKey } = generateKeyPairSync("ed25519");
  const public_key = publicKey.export({ type: "spki", format: "pem" });
  const signer = {
    id: keyId(public_key),
    sign: (text) => sign(null, Buffer.from(text), privateKey).toString("hex"),
  };
  return {
    checkpoint: (seq, hash = "a".repeat(64)) => checkpointAfter({ seq: seq - 1, hash }, signer).text,
    delivery: (...checkpoints) => ({ installation, public_key, checkpoints }),
  };
}
