// The workflow suite again, on Temporal and PostgreSQL. `npm run test:cluster` calls it. Arguments replace its list.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { root } from "./setup.mjs";

/** These test what comes before an engine, or the interpreter alone. */
const PURE = ["check", "definitions", "expressions", "interpreter", "trigger-rules"];
const LEFT_OUT = [...PURE, "embedded"].map((name) => `test/workflows/${name}.test.ts`);

const suite = readdirSync(join(root, "test"), { recursive: true })
  .map((file) => `test/${file}`)
  .filter((file) => /^test\/(workflows\/|guarantees\/workflow-).*\.test\.ts$/.test(file));

process.env.PADDOCK_TEST_ENGINE = "temporal";
process.env.PADDOCK_TEST_STORE = "postgres";
if (process.argv.length === 2) process.argv.push(...suite.filter((file) => !LEFT_OUT.includes(file)));
await import("./test.mjs");
