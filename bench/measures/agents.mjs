// A turn of one reply, from the spawn to the exit: governed by Paddock, and with the same CLI run bare.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { installAgents } from "../../scripts/agents.mjs";
import { cli } from "../../scripts/setup.mjs";
import { loadBundled } from "../support/bundle.mjs";
import { withServer } from "../support/model.mjs";
import { smallProject } from "../support/projects.mjs";
import { interleave } from "../support/rounds.mjs";
import { runProgram } from "../support/run.mjs";
import { newPaddockUser, newUser } from "../support/user.mjs";

const PROMPT = "Look at the project.";
const WIRES = `
  export { anthropic } from "./test/support/wire/anthropic.ts";
  export { openaiChat as "openai-chat" } from "./test/support/wire/openai-chat.ts";
  export { openaiResponses as "openai-responses" } from "./test/support/wire/openai-responses.ts";`;

/** `bare` is each CLI's usual headless mode, with its traffic to other hosts and its extra model calls off. */
const AGENTS = [
  {
    runtime: "codex",
    api: "openai-responses",
    name: "gpt-5.5",
    rounds: 11,
    bare: (baseUrl, name) => {
      const settings = [
        "model_provider=local",
        `model_providers.local={name="local",base_url="${baseUrl}",env_key="FAKE_KEY",wire_api="responses"}`,
        "features.plugins=false",
        "analytics.enabled=false",
      ];
      const flags = settings.flatMap((setting) => ["-c", setting]);
      return { argv: ["codex", "exec", "--json", "-m", name, ...flags, "-"] };
    },
  },
  {
    runtime: "claude-code",
    api: "anthropic",
    name: "claude-sonnet-4-5",
    rounds: 11,
    bare: (baseUrl, name) => ({
      argv: ["claude", "-p", "--output-format", "stream-json", "--verbose", "--model", name],
      env: {
        ANTHROPIC_BASE_URL: new URL(baseUrl).origin,
        ANTHROPIC_API_KEY: "fake",
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      },
    }),
  },
  {
    runtime: "qwen-code",
    api: "openai-chat",
    name: "coder",
    rounds: 7,
    bare: (baseUrl, name) => ({
      argv: ["qwen", "--auth-type", "openai", "-o", "stream-json", "--yolo"],
      env: {
        OPENAI_BASE_URL: baseUrl,
        OPENAI_API_KEY: "fake",
        OPENAI_MODEL: name,
        QWEN_USAGE_STATISTICS_ENABLED: "false",
      },
      settings: [".qwen", { memory: { enableManagedAutoMemory: false, enableManagedAutoDream: false } }],
    }),
  },
];

export async function measure(bench) {
  const withAgents = { ...bench, path: `${installAgents()}:${bench.path}` };
  const wires = await loadBundled(bench, "wires", WIRES);
  const cwd = smallProject(bench);
  const rows = [];
  for (const agent of AGENTS) rows.push(await compare(withAgents, cwd, agent, wires[agent.api]));
  return rows;
}

function compare(bench, cwd, { runtime, api, name, rounds, bare }, wire) {
  let replies = 0;
  const answer = (request, response) =>
    request.resume().on("end", () => {
      if (request.method !== "POST") return response.writeHead(404).end();
      replies++;
      wire.stream(response, { text: "Done." });
    });
  const time = async ([program, ...args], env) => {
    replies = 0;
    const { startedAt, endedAt } = await runProgram(program, args, { cwd, env, input: PROMPT });
    if (replies !== 1) throw new Error(`${program} made ${replies} model calls instead of 1.`);
    return endedAt - startedAt;
  };
  return withServer(answer, async (baseUrl) => {
    const governed = newPaddockUser(bench, { baseUrl, api, name }, { governed: true, runtime });
    const { argv, env, settings } = bare(baseUrl, name);
    // Should a bare agent try another host after all, it gets no further than this server.
    const user = { ...newUser(bench), ...env, HTTPS_PROXY: new URL(baseUrl).origin, NO_PROXY: "127.0.0.1" };
    if (settings) {
      mkdirSync(join(user.HOME, settings[0]));
      writeFileSync(join(user.HOME, settings[0], "settings.json"), JSON.stringify(settings[1]));
    }
    const contenders = {
      paddock: () => time([process.execPath, cli, "run", "--runtime", runtime], governed),
      peer: () => time(argv, user),
    };
    const results = await interleave(contenders, { rounds });
    return { name: `a turn of ${runtime}`, unit: "ms", ...results, peerName: "bare", target: { above: 250 } };
  });
}
