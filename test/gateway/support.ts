import { existsSync } from "node:fs";
import { request } from "node:http";
import { expect } from "vitest";
import { useCommand } from "../support/command-agent.ts";
import { useProvider } from "../support/scripted-provider.ts";
import { World } from "../support/world.ts";

/** An agent that lends the test its way to the gateway, until it is told what to exit with. */
const BRIDGE = `
const fs = require("node:fs");
const net = require("node:net");
const { port } = new URL(process.env.OPENAI_BASE_URL);
net.createServer((outer) => {
  const inner = net.connect(port, "127.0.0.1");
  outer.on("error", () => {}).on("close", () => inner.destroy()).pipe(inner);
  inner.on("error", () => outer.end()).pipe(outer);
}).listen("gateway.sock", () => {
  fs.writeFileSync("env.tmp", JSON.stringify(process.env));
  fs.renameSync("env.tmp", "env.json");
});
setInterval(() => {
  const exit = fs.readdirSync(".").find((name) => name.startsWith("exit-"));
  if (!exit) return;
  for (const name of [exit, "gateway.sock", "env.json"]) fs.rmSync(name);
  process.exit(Number(exit.slice(5)));
}, 10);`;

export const HELLO = [{ role: "user", content: "Hello." }];

/** Each protocol's path, a provider that speaks it, and its smallest streamed request. */
export const CHAT = {
  api: "openai-chat",
  model: "coder",
  path: "/v1/chat/completions",
  body: { messages: HELLO },
};
export const RESPONSES = {
  api: "openai-responses",
  model: "coder",
  path: "/v1/responses",
  body: { input: HELLO },
};
export const MESSAGES = {
  api: "anthropic",
  model: "coder",
  path: "/v1/messages?beta=true",
  body: { messages: HELLO, max_tokens: 32_000 },
};

/** Starts a turn in a real sandbox, whose agent's requests the test then makes. */
export async function openGateway(world, protocol, flags = []) {
  useCommand(world, ["node", "-e", BRIDGE]);
  const running = world.run(["--in-place", ...flags, "Ask."]);
  let early = null;
  running.then((run) => (early = run));
  await expect
    .poll(() => early ?? existsSync(world.path("env.json")), { timeout: 30_000, interval: 10 })
    .toBeTruthy();
  if (early) throw new Error(`The turn ended early: ${early.stdout}${early.stderr}`);
  const env = JSON.parse(world.read("env.json"));

  /** Resolves when the reply begins. `change` is added to the smallest request, or is the whole body as text. */
  const begin = (
    change = {},
    { path = protocol.path, method = "POST", headers = {}, key = undefined } = {},
  ) =>
    new Promise((resolve, reject) => {
      const smallest = { model: env.OPENAI_MODEL, stream: true, ...protocol.body };
      const body = typeof change === "string" ? change : JSON.stringify({ ...smallest, ...change });
      const all = { ...(key ?? { authorization: `Bearer ${env.OPENAI_API_KEY}` }), ...headers };
      request(
        {
          socketPath: world.path("gateway.sock"),
          agent: false,
          path,
          method,
          headers: { connection: "keep-alive", ...all },
        },
        resolve,
      )
        .on("error", reject)
        // A refusal may be whole while the body is still being written, and then the request no longer listens.
        .on("socket", (socket) => socket.on("error", () => {}))
        .end(method === "POST" ? body : undefined);
    });
  return {
    env,
    begin,
    ask: async (change, options) => whole(await begin(change, options)),
    /** Has the agent exit, and gives the run. */
    end(exitCode = 0) {
      world.write({ [`exit-${exitCode}`]: "" });
      return running;
    },
  };
}

export async function whole(reply) {
  const chunks = [];
  reply.on("data", (chunk) => chunks.push(chunk)).on("error", () => {});
  await new Promise((resolve) => reply.on("close", resolve));
  const text = String(Buffer.concat(chunks));
  const json = reply.headers["content-type"] === "application/json" ? JSON.parse(text) : undefined;
  return { status: reply.statusCode, headers: reply.headers, isWhole: reply.complete, text, json };
}

/** A world with a scripted provider, and a turn under way in it. */
export async function gatewayTo(protocol, script, { policy, facts, flags, config } = {}) {
  const world = new World({}, { policy });
  const provider = await useProvider(world, protocol, script, facts);
  if (config) world.configure(config(world.config, provider));
  return { world, provider, requests: provider.requests, ...(await openGateway(world, protocol, flags)) };
}

export const usagesOf = (run) => run.ofType("model_result").map(({ usage }) => usage);
