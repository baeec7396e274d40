// Pull requests, and the forge's API.
import { once } from "node:events";
import { connect } from "node:net";
import * as z from "zod";
import { Api } from "../../../src/app/forges/api.ts";
import { costAndDenials } from "../../../src/app/proposals/description.ts";
import { Secret } from "../../../src/base/secret.ts";
import { NO_USAGE } from "../../../src/events/usage.ts";
import { layer, policyOf } from "../../policy/layers.ts";
import { loopbackServer } from "../../support/loopback.ts";
import { replaceSleep } from "./clock.ts";
import { NEVER } from "./rig.ts";
import { list, padded } from "./sizes.ts";

export function lineTo({ origin, port }) {
  async function open() {
    const socket = connect(port, "127.0.0.1");
    await once(socket, "connect");
    return { socket };
  }
  return {
    forge: { host: "forge", baseUrl: origin, apiUrl: origin, settings: { api: "github" } },
    token: new Secret("forge-token-0123456789"),
    dialler: { open },
    policy: policyOf(layer("user", { network: { allow: [`127.0.0.1:${port}`] } })),
    signal: NEVER,
  };
}

export const askForge = (server) => new Api(lineTo(server), []).call("/", z.object({}));

async function takesReply(size) {
  const reply = JSON.stringify(padded(size, (more) => ({ more })));
  return askForge(await loopbackServer((_request, response) => response.end(reply)));
}

/** The forge asks for each of these waits, and then answers. */
async function waitsOut(seconds) {
  replaceSleep(async () => {});
  const forge = await loopbackServer((_request, response, index) => {
    if (index < seconds.length) response.writeHead(429, { "retry-after": seconds[index] });
    response.end("{}");
  });
  return askForge(forge);
}

function listsDenials(count) {
  const denials = new Map(list(count, (index) => [`n${index}`, 1]));
  return !costAndDenials({ usage: NO_USAGE, denials }).join().includes("and 1 more");
}

export const FORGE_SIZES = [
  ["pullRequestListLines", listsDenials],
  ["forgeReplyBytes", takesReply, { lowerTo: 1000, told: "forge answered with over 1000 bytes" }],
  ["forgeRetries", (n) => waitsOut(list(n, () => 1)), { told: "rate limit of forge is reached" }],
  ["forgeWaitSeconds", (n) => waitsOut([n]), { told: "rate limit of forge is reached" }],
];
