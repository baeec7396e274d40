import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { installAgents } from "./agents.mjs";
import { pathWithSandbox, root, setUp } from "./setup.mjs";

const env = { ...process.env, PATH: pathWithSandbox(setUp()) };
const filters = process.argv.slice(2);

function vitest(args, stdio) {
  const program = join(root, "node_modules/vitest/vitest.mjs");
  return spawnSync(process.execPath, [program, ...args], { cwd: root, env, stdio, encoding: "utf8" });
}

// Only vitest knows which files its filters choose.
const mayNeedAgents = filters.length > 0 && !env.PADDOCK_TEST_AGENTS;
const chosen = mayNeedAgents ? vitest(["list", "--filesOnly", ...filters], "pipe").stdout : "";
if (/test\/(agents|cluster)\//.test(chosen)) installAgents();
process.exit(
  vitest(["run", ...(filters.length > 0 ? filters : ["--project", "main"])], "inherit").status ?? 1,
);
