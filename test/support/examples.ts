import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { REPOSITORY } from "./world.ts";

const EXAMPLES = join(REPOSITORY, "examples");

/** Makes the world's project the example cart, whose test fails, with one example workflow where it belongs. */
export function useExample(world, name) {
  const read = (path) => readFileSync(join(EXAMPLES, "workflows", path), "utf8");
  cpSync(join(EXAMPLES, "cart"), world.project, { recursive: true });
  world.write({
    [`.paddock/workflows/${name}.yaml`]: read(`${name}.yaml`),
    ".paddock/agents/fixer.yaml": read("agents/fixer.yaml"),
    ".paddock/agents/reviewer.yaml": read("agents/reviewer.yaml"),
    "post.sh": read("post.sh"),
  });
  return world;
}

export const CART_FIX = { old_text: "sum + item.price", new_text: "sum + item.price * item.quantity" };
