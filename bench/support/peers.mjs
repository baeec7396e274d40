import { execFileSync } from "node:child_process";
import { cpSync, existsSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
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

/** Apart from the rest, since it needs a compiler. */
const LANGGRAPH = {
  "@langchain/core": "1.5.1",
  "@langchain/langgraph": "1.7.5",
  "@langchain/langgraph-checkpoint": "1.2.3",
  "@langchain/langgraph-checkpoint-sqlite": "1.0.4",
  "better-sqlite3": "12.10.0",
  zod: "4.6.7",
};

export function installPeers(scratch) {
  return install(scratch, "peers", PEERS);
}

export function installLangGraph(scratch) {
  return install(scratch, "langgraph", LANGGRAPH, compileSqlite);
}

/** Returns a folder that holds the peers' node_modules and, so that they can import them, bench/peers' scripts. */
async function install(scratch, name, dependencies, finish) {
  const folder = await keptFolder(scratch, name, { node: process.versions.modules, dependencies }, (cwd) => {
    writeFileSync(join(cwd, "package.json"), JSON.stringify({ private: true, dependencies }));
    const flags = ["--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"];
    execFileSync("npm", ["install", "--prefix", cwd, ...flags], { cwd, stdio: ["ignore", 2, 2] });
    finish?.(cwd);
  });
  cpSync(fileURLToPath(new URL("../peers", import.meta.url)), folder, { recursive: true });
  return folder;
}

/** Its own install script would download a binary, and node-gyp the headers. */
function compileSqlite(folder) {
  const nodeFolder = dirname(dirname(process.execPath));
  if (!existsSync(join(nodeFolder, "include/node/node.h"))) {
    throw new Error(`LangGraph's SQLite needs Node's headers, and ${nodeFolder}/include/node has none.`);
  }
  console.error("Compiling better-sqlite3 with make, g++ and python3, which takes a few minutes.");
  const cwd = join(folder, "node_modules/better-sqlite3");
  const env = { ...process.env, npm_config_nodedir: nodeFolder };
  execFileSync("npm", ["run", "--prefix", cwd, "build-release"], {
    cwd,
    env,
    stdio: ["ignore", "ignore", "pipe"],
  });
}
