import { expect, test } from "vitest";
import { CART_FIX, useExample } from "../support/examples.ts";
import { useProvider } from "../support/scripted-provider.ts";
import { workflow } from "../support/workflows.ts";
import { subject as claude } from "./subjects/claude-code.ts";
import { subject as codex } from "./subjects/codex.ts";
import { AgentWorld, says } from "./support/agent-world.ts";

test("the fix-review example has Codex make a change and Claude Code review it", async () => {
  const world = useExample(new AgentWorld(codex), "fix-review");
  const fixes = `sed -i 's/${CART_FIX.old_text}/${CART_FIX.new_text}/' src/cart.js`;
  const revises = "echo 'Totals count quantities.' > CHANGES.md";
  const review = { approved: false, comments: "Add a line to the change log." };
  const openai = await useProvider(world, codex, [
    ...codex.shell(fixes),
    says("Fixed."),
    ...codex.shell(revises),
    says("Added."),
  ]);
  const anthropic = await useProvider(world, claude, [
    ...claude.read(world.path("src/cart.js")),
    says(JSON.stringify(review)),
  ]);
  const provider = ({ api }, { origin }) => ({ api, base_url: `${origin}/v1`, api_key_env: "FAKE_KEY" });
  world.configure({
    model: undefined,
    models: undefined,
    providers: { openai: provider(codex, openai), anthropic: provider(claude, anthropic) },
  });

  const run = await workflow(world, ["run", "fix-review", "--input", '{"task": "Fix the failing test."}']);
  expect(run.result).toMatchObject({ status: "completed", outputs: { review, revised: true } });
  expect(run.ofType("turn_started").flatMap(({ runtime }) => runtime ?? [])).toEqual([
    "codex",
    "claude-code",
    "codex",
  ]);
  expect(anthropic.latest()).toContain("The tests ended with exit code 0.");
  expect(anthropic.latest()).toContain(CART_FIX.new_text);
  expect(openai.latest()).toContain(review.comments);
  expect(await world.staged(run.result.id)).toEqual(["added CHANGES.md", "modified src/cart.js"]);
  expect(world.read("src/cart.js")).not.toContain(CART_FIX.new_text);
});
