import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/**
 * The whole environment of a measured process, with a new home. Nothing is inherited: a real key must not be
 * used, and variables such as NODE_EXTRA_CA_CERTS slow every start of Node.
 */
export function newUser(bench) {
  const home = mkdtempSync(join(bench.folder, "home-"));
  return { PATH: bench.path, HOME: home, FAKE_KEY: "sk-fake-0123456789abcdefghij" };
}

/** The same, with Paddock set up for the scripted `model`. `deny` is a pattern for `files.deny`. */
export function newPaddockUser(bench, model, { staging, deny } = {}) {
  const env = newUser(bench);
  const home = join(env.HOME, ".paddock");
  mkdirSync(home, { mode: 0o700 });
  const config = [
    "model: local/coder",
    "providers:",
    "  local:",
    "    api: openai-chat",
    `    base_url: ${model.baseUrl}`,
    "    api_key_env: FAKE_KEY",
  ];
  if (staging) config.push(`staging: ${staging}`);
  writeFileSync(join(home, "config.yaml"), `${config.join("\n")}\n`);
  if (deny) writeFileSync(join(home, "policy.yaml"), `files:\n  deny:\n    - "${deny}"\n`);
  return env;
}
