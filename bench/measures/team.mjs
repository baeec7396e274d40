// What a team's server adds to a reply's first byte, under the whole policy and a person's cap.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { interleave, median } from "../support/rounds.mjs";
import { runNode } from "../support/run.mjs";
import { withPaddockServer } from "../support/server.mjs";
import { newUser } from "../support/user.mjs";

const CLIENT = fileURLToPath(new URL("../peers/gateway-client.cjs", import.meta.url));
const REQUESTS = 100;
/** An agent's first request, and one late in a long conversation. */
const REQUEST_BYTES = [50_000, 500_000];

export function measure(bench) {
  return withPaddockServer(bench, {}, async (server, providerUrl) => {
    const person = { name: "alice", roles: ["gateway"], daily_cost_usd: 50 };
    const { key } = await server.call("POST", "/api/keys", person);
    const rows = [];
    for (const bytes of REQUEST_BYTES) {
      const contenders = {
        paddock: () => firstByteMs(bench, `${server.url}/gateway/local/v1`, key, bytes),
        peer: () => firstByteMs(bench, providerUrl, "none", bytes),
      };
      const name = `team gateway, first byte after a ${bytes / 1000} KB request`;
      const results = await interleave(contenders, { rounds: 5 });
      rows.push({ name, unit: "ms", ...results, peerName: "a direct call", target: { above: 10 } });
    }
    return rows;
  });
}

async function firstByteMs(bench, baseUrl, key, requestBytes) {
  const env = { ...newUser(bench), OPENAI_BASE_URL: baseUrl, OPENAI_API_KEY: key };
  const report = join(env.HOME, "replies.json");
  await runNode([CLIENT, String(REQUESTS), String(requestBytes), report], { cwd: env.HOME, env });
  return median(JSON.parse(readFileSync(report, "utf8")).map((reply) => reply.firstByteMs));
}
