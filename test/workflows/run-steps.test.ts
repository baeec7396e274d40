import { expect, test } from "vitest";
import { cel, runWorkflow } from "../support/workflows.ts";
import { World } from "../support/world.ts";

test.each(["overlay", "copy"])("steps share one staged workspace (%s)", async (staging) => {
  const world = new World({ ".gitignore": "node_modules/\n", "old.txt": "old\n" }, { git: true, staging });
  const run = await runWorkflow(world, {
    steps: [
      { id: "make", run: "mkdir node_modules; echo lib > node_modules/a; echo one > new.txt; rm old.txt" },
      {
        id: "edit",
        needs: ["make"],
        tool: { name: "edit_file", with: { path: "new.txt", old_text: "one", new_text: "two" } },
      },
      { id: "look", needs: ["edit"], workspace: "read_only", run: "cat node_modules/a new.txt; ls" },
      { id: "read", needs: ["edit"], tool: { name: "read_file", with: { path: "new.txt" } } },
      {
        id: "last",
        needs: ["look", "read"],
        run: 'cat node_modules/a /dev/stdin; echo "$V" >&2',
        env: { V: cel("steps.read.output") },
        stdin: [1],
      },
    ],
  });
  expect(run.result, run.stderr).toMatchObject({ status: "completed" });
  expect(run.steps.look.output.stdout).toBe("lib\ntwo\nnew.txt\nnode_modules\n");
  expect(run.steps.last.output).toEqual({ stdout: "lib\n[1]", stderr: "1\ttwo\n", exit_code: 0 });
  expect(run.ofType("staged")).toMatchObject([{ layer: staging }]);
  expect(world.has("new.txt")).toBe(false);
  expect(await world.staged(run.result.id)).toEqual(["added new.txt", "deleted old.txt"]);
  await world.paddock(["apply", run.result.id]);
  expect(world.read("new.txt")).toBe("two\n");
  await world.paddock(["undo", run.result.id]);
  expect([world.has("new.txt"), world.has("old.txt")]).toEqual([false, true]);
});
