import { expect, test } from "vitest";
import { serve } from "../support/server.ts";

test("a key from the command line works at once, in its own project", async () => {
  const { server } = await serve([]);
  const key = await server.key(["viewer", "runner"], "shop");
  expect(await server.ok("GET", "/api/me", undefined, { key })).toMatchObject({
    project: "shop",
    roles: ["viewer", "runner"],
    keep_alive_seconds: 15,
  });
});
