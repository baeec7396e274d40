import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { call, calls, runs, says } from "./support/scripted-model.ts";
import { REPOSITORY, World } from "./support/world.ts";

describe.each(["overlay", "copy"])("on %s staging", (staging) => {
  test("a model edits and runs a real npm package in the sandbox, and the result is applied", async () => {
    const world = new World({}, { staging });
    cpSync(join(REPOSITORY, "node_modules/picomatch"), world.project, { recursive: true });
    world.write({ ".env": "TOKEN=hidden-from-the-agent\n" });
    const original = world.read("lib/picomatch.js");
    const check = `node -p "require('./').count(['a.js', 'b.ts', 'c.js'], '*.js')"`;
    const added =
      "picomatch.count = (list, glob) => list.filter(s => picomatch.isMatch(s, glob)).length;\n\n";

    const turn = await world.turn([
      calls(
        call("grep", { pattern: "^module.exports", path: "lib/picomatch.js" }),
        call("glob", { pattern: "*" }),
      ),
      runs(check),
      calls(
        call("edit_file", {
          path: "lib/picomatch.js",
          old_text: "module.exports = picomatch;",
          new_text: `${added}module.exports = picomatch;`,
        }),
        call("shell", { command: check }),
      ),
      says("Added count()."),
    ]);

    expect(turn.result).toMatchObject({ type: "result", status: "completed", text: "Added count()." });
    expect(turn.ofType("staged")[0].layer).toBe(staging);
    expect(turn.outputs[0]).toMatch(/^lib\/picomatch\.js:\d+:module\.exports = picomatch;$/);
    expect(turn.outputs[1].split("\n")).toContain("lib/scan.js");
    expect(turn.outputs[2]).toContain("count is not a function");
    expect(turn.outputs[4]).toBe("2\n[exit code 0]");
    expect(turn.model.everything()).not.toContain("hidden-from-the-agent");
    expect(world.read("lib/picomatch.js")).toBe(original);
    expect(await world.staged()).toEqual(["modified lib/picomatch.js"]);

    expect((await world.paddock(["apply"])).code).toBe(0);
    expect(world.read("lib/picomatch.js")).toBe(
      original.replace("module.exports = picomatch;", `${added}$&`),
    );
    expect((await world.sh(check)).stdout).toBe("2\n");
  });
});

test("npm start fixes the example with a model that it labels as scripted", async () => {
  const world = new World();
  world.command = [process.execPath, join(REPOSITORY, "scripts/example.mjs")];
  const { code, stdout } = await world.paddock([], { env: { TMPDIR: world.base } });

  expect(code).toBe(0);
  expect(stdout).toContain("the model is SCRIPTED");
  expect(stdout).toContain("✗ shell npm test");
  expect(stdout).toContain("+  return items.reduce((sum, item) => sum + item.price * item.quantity, 0);");
  expect(stdout).toMatch(/pass 2\n.*fail 0/);
  expect(readFileSync(join(REPOSITORY, "examples/cart/src/cart.js"), "utf8")).not.toContain("quantity");
});

test("npm start uses the model that is configured, when there is one", async () => {
  const world = new World();
  const model = await world.useModel([
    runs("sed -i 's/item.price/& * item.quantity/' src/cart.js"),
    says("Fixed."),
  ]);
  world.command = [process.execPath, join(REPOSITORY, "scripts/example.mjs")];
  const { code, stdout } = await world.paddock([], { env: { TMPDIR: world.base } });

  expect(code).toBe(0);
  expect(stdout).toContain("The model is fake/coder.");
  expect(model.requests).toHaveLength(2);
});
