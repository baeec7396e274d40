import { expect, test, vi } from "vitest";
import * as audit from "../../src/app/audit/verify.ts";
import { checkTrail } from "../../src/app/service/trail-check.ts";

test("a slow check of the trail holds no request, and all who ask share it", async () => {
  let finish = (_verification) => {};
  const slow = new Promise((resolve) => {
    finish = resolve;
  });
  const verifyTrail = vi.spyOn(audit, "verifyTrail").mockReturnValue(slow);
  const service = { app: {}, closers: [], closing: new AbortController().signal };
  const ask = (tenant) => checkTrail(service, { tenant });
  const checking = { checking: true, next_check_at: null, result: null };
  expect(await Promise.all(["default", "shop"].map(ask))).toEqual([checking, checking]);
  finish({ ok: true, key: null, lost_entries: 0, warnings: [] });
  expect(await ask("shop")).toMatchObject({ checking: false, result: { ok: true } });
  expect(await ask("default")).toMatchObject({ checking: false, result: { ok: true } });
  expect(verifyTrail).toHaveBeenCalledOnce();
});
