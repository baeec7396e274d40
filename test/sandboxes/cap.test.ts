import { expect, test } from "vitest";
import { serve } from "../support/server.ts";

test("a project has at most max_sandboxes, also when it asks for several at once", async () => {
  const { server } = await serve([], { settings: { max_sandboxes: 2 } });
  const create = () => server.request("POST", "/api/sandboxes", { body: {} });

  const replies = await Promise.all([create(), create(), create()]);
  const [first, second, refused] = replies.toSorted((a, b) => a.status - b.status);
  expect([first.status, second.status, refused.status]).toEqual([201, 201, 429]);
  expect(refused.text).toContain("max_sandboxes");
  expect((await server.ok("GET", "/api/sandboxes")).data).toHaveLength(2);

  await server.ok("DELETE", `/api/sandboxes/${first.body.id}`);
  expect((await create()).status).toBe(201);
});
