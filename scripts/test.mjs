import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { pathWithSandbox, root, setUp } from "./setup.mjs";

const env = { ...process.env, PATH: pathWithSandbox(setUp()) };
const chosen = process.argv.length > 2 ? process.argv.slice(2) : ["--project", "main"];
const vitest = [join(root, "node_modules/vitest/vitest.mjs"), "run", ...chosen];
process.exit(spawnSync(process.execPath, vitest, { cwd: root, env, stdio: "inherit" }).status ?? 1);
