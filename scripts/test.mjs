import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { pathWithSandbox, root, setUp } from "./setup.mjs";

const env = { ...process.env, PATH: pathWithSandbox(setUp()) };
const vitest = [join(root, "node_modules/vitest/vitest.mjs"), "run", ...process.argv.slice(2)];
process.exit(spawnSync(process.execPath, vitest, { cwd: root, env, stdio: "inherit" }).status ?? 1);
