// Runs the agent on a copy of examples/cart, whose test fails.
import { spawnSync } from "node:child_process";
import { cpSync, mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { cli, doctor, root } from "./setup.mjs";

const checks = doctor();
const project = join(mkdtempSync(join(tmpdir(), "paddock-example-")), "cart");
cpSync(join(root, "examples/cart"), project, { recursive: true });

function paddock(...args) {
  const shown = args.map((arg) => (arg.includes(" ") ? `"${arg}"` : arg)).join(" ");
  console.log(`\n$ paddock ${shown}`);
  const { status } = spawnSync(process.execPath, [cli, ...args], {
    cwd: project,
    stdio: ["ignore", "inherit", "inherit"],
  });
  if (status !== 0) process.exit(status ?? 1);
}

const hasModel = checks.model?.status === "ok";
console.log(`The example project, with one failing test, is copied to ${project}.`);
if (hasModel) {
  console.log(`The model is ${checks.model.detail}.`);
} else {
  console.log((checks.model ?? checks.config).detail);
  console.log("So the model is SCRIPTED: its replies are replayed from a file.");
  console.log(
    "The sandbox, the tools and the staging are real. Set ANTHROPIC_API_KEY or OPENAI_API_KEY for a real model.",
  );
}
const model = hasModel ? [] : ["--model", `replay:${join(root, "examples/cart.replay.yaml")}`];
paddock("run", ...model, "fix the failing test");
paddock("apply", "--all");
paddock("exec", "--", "npm", "test");
console.log("\nThe test passes. The README says how to install Paddock for your own projects.");
