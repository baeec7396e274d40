import { expect, test } from "vitest";
import { readSettings } from "../../src/app/service/read-settings.ts";

test("a flag must pass its setting's schema, since an empty host would mean every interface", () => {
  const read = (flags) => readSettings({ host: { env: { PADDOCK_HOST: "::1" } }, config: {} }, flags);
  expect(() => read({ host: "" })).toThrow("--host is not valid");
  expect(() => read({ port: -1 })).toThrow("--port is not valid");
  expect(read({ host: "localhost", port: 0 })).toMatchObject({ host: "localhost", port: 0 });
  expect(read({}).host).toBe("::1");
});
