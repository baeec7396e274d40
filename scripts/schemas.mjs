// Writes schemas/ and src/sdk/generated/ again from the zod schemas. Run it after changing one of those.
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));
const run = (program, ...args) =>
  execFileSync(program, args, { cwd: root, stdio: ["ignore", "pipe", "inherit"] });

run(process.execPath, "scripts/sdk-shapes.mjs");
run(process.execPath, "scripts/build.mjs");
mkdirSync(`${root}/schemas`, { recursive: true });
for (const kind of ["policy", "config", "agent"]) {
  const schema = run(process.execPath, "dist/paddock.cjs", "policy", "schema", kind);
  writeFileSync(`${root}/schemas/${kind}.schema.json`, schema);
}
run("node_modules/.bin/biome", "format", "--write", "schemas");
