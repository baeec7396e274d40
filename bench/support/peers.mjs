import { execFileSync } from "node:child_process";
import { cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { keptFolder } from "./scratch.mjs";

const PEERS = {
  "@ai-sdk/openai-compatible": "2.0.92",
  "@anthropic-ai/sandbox-runtime": "0.0.78",
  "@mariozechner/pi-agent-core": "0.73.1",
  "@mariozechner/pi-ai": "0.73.1",
  ai: "6.0.347",
  zod: "4.6.7",
};

/** Returns a folder that holds the peers' node_modules and, so that they can import them, bench/peers' scripts. */
export async function installPeers(scratch) {
  const folder = await keptFolder(scratch, "peers", PEERS, (cwd) => {
    writeFileSync(join(cwd, "package.json"), JSON.stringify({ private: true, dependencies: PEERS }));
    const flags = ["--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"];
    execFileSync("npm", ["install", "--prefix", cwd, ...flags], { cwd, stdio: ["ignore", 2, 2] });
  });
  cpSync(fileURLToPath(new URL("../peers", import.meta.url)), folder, { recursive: true });
  return folder;
}
