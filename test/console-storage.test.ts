import { expect, test } from "vitest";
import { forgetDrafts, recall, remember } from "../web/api/storage.ts";

// Node has no `window`, which to this code is a browser that refuses storage.
test("where the browser refuses storage, the console's drafts are still forgotten for the next project", () => {
  remember("sessionStorage", "draft:reply", "Typed for one project.");
  remember("localStorage", "theme", "dark");
  expect(recall("sessionStorage", "draft:reply")).toBe("Typed for one project.");
  forgetDrafts();
  expect([recall("sessionStorage", "draft:reply"), recall("localStorage", "theme")]).toEqual([
    undefined,
    "dark",
  ]);
});
