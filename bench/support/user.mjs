import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { cli } from "../../scripts/setup.mjs";

/**
 * The whole environment of a measured process, with a new home. Nothing is inherited: a real key must not be
 * used, and variables such as NODE_EXTRA_CA_CERTS slow every start of Node.
 */
export function newUser(bench) {
  const home = mkdtempSync(join(bench.folder, "home-"));
  return { PATH: bench.path, HOME: home, FAKE_KEY: "sk-fake-0123456789abcdefghij" };
}

/**
 * The same, with Paddock set up for the scripted `model`. `deny` is a pattern for `files.deny`.
 * `governed` switches on every part of the policy, and puts a secret in the vault. `agent` is the default agent.
 */
export function newPaddockUser(bench, model, settings = {}) {
  const { staging, deny, governed, agent, server, runtime = agent?.runtime ?? "native" } = settings;
  const { baseUrl, api = "openai-chat", name = "coder" } = model;
  const env = newUser(bench);
  const home = join(env.HOME, ".paddock");
  mkdirSync(home, { mode: 0o700 });
  const config = [
    `model: local/${name}`,
    "providers:",
    "  local:",
    `    api: ${api}`,
    `    base_url: ${baseUrl}`,
    "    api_key_env: FAKE_KEY",
    "models:",
    `  local/${name}: { input_usd_per_mtok: 1, output_usd_per_mtok: 5 }`,
  ];
  if (staging) config.push(`staging: ${staging}`);
  if (server) config.push(`server: ${JSON.stringify(server)}`);
  writeFileSync(join(home, "config.yaml"), `${config.join("\n")}\n`);
  if (agent) {
    mkdirSync(join(home, "agents"));
    writeFileSync(join(home, "agents/default.yaml"), JSON.stringify(agent));
  }
  const policy = governed ? governedPolicy(env.HOME, runtime) : {};
  if (deny) policy.files = { ...policy.files, deny: [deny] };
  if (deny || governed) writeFileSync(join(home, "policy.yaml"), JSON.stringify(policy));
  if (governed)
    execFileSync(process.execPath, [cli, "secrets", "set", "TOKEN"], {
      env,
      cwd: env.HOME,
      input: "a-value-in-the-vault",
    });
  return env;
}

function governedPolicy(userHome, runtime) {
  return {
    models: { allow: ["local/*"], deny: ["*/*-preview"] },
    runtimes: { allow: [runtime] },
    files: { deny: ["secrets/**"], read_only: ["infra/**"], reveal: [".env.test"] },
    network: { allow: ["*.example.com"], ask: ["*"], deny: ["uploads.example.com"] },
    tools: { allow: ["shell(npm test*)"], ask: ["shell(git push*)"], deny: ["web_fetch"] },
    sandbox: { require: "os", memory_mb: 4096, processes: 1024 },
    limits: { max_cost_usd: 5, max_tokens: 2_000_000, max_steps: 500, max_seconds: 3600, daily_cost_usd: 50 },
    audit: { required: true, anchor: join(userHome, "anchors") },
  };
}
