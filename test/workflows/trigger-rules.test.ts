import { sign } from "@octokit/webhooks-methods";
import fc from "fast-check";
import { Webhook } from "standardwebhooks";
import { describe, expect, test, vi } from "vitest";
import { Secret } from "../../src/base/secret.ts";
import { parseWorkflow } from "../../src/workflows/definition/load.ts";
import { Schedule } from "../../src/workflows/triggers/schedule.ts";
import { signatureFault } from "../../src/workflows/triggers/signature.ts";

const MINUTE = 60_000;
const DAY = 1440 * MINUTE;
const [NEW_YORK, BERLIN, LORD_HOWE] = ["America/New_York", "Europe/Berlin", "Australia/Lord_Howe"];

function ticksBetween(schedule, from, to) {
  const ticks = [];
  for (let tick = schedule.next(from); tick <= to; tick = schedule.next(tick)) ticks.push(tick);
  return ticks;
}

describe("schedules", () => {
  // biome-ignore format: a table
  test.each([
    ["a skipped time fires just after the gap", "30 2 * * *", NEW_YORK, "2026-03-07T00:00", "03-07T07:30 03-08T07:00 03-09T06:30"],
    ["a skipped time fires just after the gap", "30 2 * * *", BERLIN, "2026-03-28T00:00", "03-28T01:30 03-29T01:00 03-30T00:30"],
    ["a gap of half an hour", "15 2 * * *", LORD_HOWE, "2026-10-02T00:00", "10-02T15:45 10-03T15:30 10-04T15:15"],
    ["times in one gap fire once together", "0,30 2,3 * * *", NEW_YORK, "2026-03-08T00:00", "03-08T07:00 03-08T07:30 03-09T06:00"],
    ["a repeated time fires once", "30 1 * * *", NEW_YORK, "2026-11-01T00:00", "11-01T05:30 11-02T06:30"],
    ["a repeated time fires once", "30 2 * * *", BERLIN, "2026-10-25T00:00", "10-25T00:30 10-26T01:30"],
    ["a repeated time fires once", "45 1 * * *", LORD_HOWE, "2026-04-04T00:00", "04-04T14:45 04-05T15:15"],
    ["nor again when asked in the repeat", "30 1 * * *", NEW_YORK, "2026-11-01T06:10", "11-02T06:30"],
    ["an interval goes on through a gap", "*/30 * * * *", NEW_YORK, "2026-03-08T06:00", "03-08T06:30 03-08T07:00 03-08T07:30"],
    ["an interval goes on through a repeat", "0 * * * *", BERLIN, "2026-10-24T23:30", "10-25T00:00 10-25T01:00 10-25T02:00"],
    ["an interval goes on through a repeat", "*/15 * * * *", LORD_HOWE, "2026-04-04T14:30", "04-04T14:45 04-04T15:00 04-04T15:15"],
    ["a rare interval has both passes", "*/30 1 1 11 *", NEW_YORK, "2026-01-01T00:00", "11-01T05:00 11-01T05:30 11-01T06:00 11-01T06:30"],
    ["either day field is enough", "0 0 1 * MON", undefined, "2026-06-28T00:00", "06-29T00:00 07-01T00:00 07-06T00:00"],
    ["a nickname", "@daily", BERLIN, "2026-06-28T00:00", "06-28T22:00 06-29T22:00"],
  ])("%s: %s in %s", (_, cron, timezone, from, times) => {
    const expected = times.split(" ").map((time) => Date.parse(`2026-${time}Z`));
    const ticks = ticksBetween(new Schedule({ cron, timezone }), Date.parse(`${from}Z`), expected.at(-1));
    expect(ticks.map((tick) => new Date(tick))).toEqual(expected.map((tick) => new Date(tick)));
  });

  test.each([
    [NEW_YORK, "2026-03-08T07:00Z"],
    [NEW_YORK, "2026-11-01T06:00Z"],
    [BERLIN, "2026-03-29T01:00Z"],
    [BERLIN, "2026-10-25T01:00Z"],
    [LORD_HOWE, "2026-04-04T15:00Z"],
    [LORD_HOWE, "2026-10-03T15:30Z"],
    ["America/Santiago", "2026-09-06T04:00Z"],
    ["Pacific/Apia", "2011-12-30T10:00Z"],
  ])("in %s around %s, ticks are those of someone who watches the clock", (timezone, change) => {
    const format = new Intl.DateTimeFormat("sv-SE", {
      timeZone: timezone,
      dateStyle: "short",
      timeStyle: "short",
    });
    const step = 5 * MINUTE;
    const start = Date.parse(change) - 1.5 * DAY;
    const clock = Array.from({ length: (3 * DAY) / step }, (_, index) => start + index * step).map(
      (instant) => ({
        instant,
        wall: Date.parse(`${format.format(instant).replace(" ", "T")}Z`),
      }),
    );
    const end = clock.at(-1).instant;
    expect(clock.at(-1).wall - end).not.toBe(clock[0].wall - start);

    const field = (values, steps) =>
      fc.oneof(fc.subarray(values, { minLength: 1 }).map(String), fc.constantFrom(...steps));
    const has = (text, value) =>
      text.startsWith("*")
        ? value % Number(text.slice(2) || 1) === 0
        : text.split(",").includes(String(value));
    const moment = fc.integer({ min: start, max: end });
    const property = fc.property(
      field([0, 15, 30, 45], ["*/20"]),
      field([0, 1, 2, 3, 23], ["*", "*/2"]),
      moment,
      (minutes, hours, now) => {
        const matches = (wall) =>
          has(minutes, new Date(wall).getUTCMinutes()) && has(hours, new Date(wall).getUTCHours());
        const isFixed = !(minutes + hours).includes("*");
        let reached = clock[0].wall;
        const expected = clock.slice(1).flatMap(({ instant, wall }) => {
          const passed = [];
          for (; reached < wall; reached += step) passed.push(reached + step);
          return (isFixed ? passed : [wall]).some(matches) ? [instant] : [];
        });
        const schedule = new Schedule({ cron: `${minutes} ${hours} * * *`, timezone });
        expect(ticksBetween(schedule, start, end)).toEqual(expected);
        expect(schedule.latest(start, now)).toBe(expected.findLast((tick) => tick <= now));
      },
    );
    fc.assert(property, { seed: 6, numRuns: 25 });
  });

  test("the host's own zone plays no part", () => {
    vi.stubEnv("TZ", NEW_YORK);
    const next = new Schedule({ cron: "30 2 * * *" }).next(Date.parse("2026-03-08T00:00Z"));
    vi.unstubAllEnvs();
    expect(next).toBe(Date.parse("2026-03-08T02:30Z"));
  });

  test("ten years of missed seconds take few steps", () => {
    const schedule = new Schedule({ cron: "*/2 * * * * *", timezone: BERLIN });
    const next = vi.spyOn(schedule, "next");
    const now = Date.parse("2026-10-25T01:00:03.500Z");
    expect(schedule.latest(now - 3650 * DAY, now)).toBe(now - 1500);
    expect(next.mock.calls.length).toBeLessThan(35);
  });

  test.each([
    ['cron: "61 * * * *"', /:4.*cron.*minute: 61/],
    ['cron: "* * * *"', /:4.*five cron fields.*it has 4/],
    ['cron: "2030-01-01T00:00:00"', /:4.*five cron fields/],
    ['cron: "@reboot"', /:4.*five cron fields/],
    ['cron: "0 0 30 2 *"', /:4.*never fires/],
    [`cron: "* 2 * 3 0#2"\n    timezone: ${NEW_YORK}`, /:4.*never fires.*skip/],
    ['cron: "0 0 * * *"\n    timezone: Mars/Olympus', /:5.*IANA/],
    ['cron: "0 0 * * *"\n    missed: all', /:5.*latest/],
  ])("%s is a load error with a line", (lines, message) => {
    const parse = (text) =>
      parseWorkflow("a.yaml", Buffer.from(`steps: [{ id: a, set: 1 }]\non:\n  schedule:\n    ${text}`), true);
    expect(() => parse(lines)).toThrow(message);
    expect(parse('cron: "0 0 29 2 *"').definition.on.schedule).toEqual({ cron: "0 0 29 2 *" });
  });
});

describe("signatures", () => {
  const fault = (headers, body, secret, now = 0) =>
    signatureFault({ headers, bytes: Buffer.from(body) }, new Secret(secret), now);

  test("GitHub's published example, and its own signer", async () => {
    const secret = "It's a Secret to Everybody";
    const signature = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17";
    const signed = (text) => ({ "x-hub-signature-256": text });
    expect(fault(signed(signature), "Hello, World!", secret)).toBeUndefined();
    expect(fault(signed(await sign("clé", '"naïve 🐎"')), '"naïve 🐎"', "clé")).toBeUndefined();
    expect(fault(signed(signature), "Hello, World!\n", secret)).toMatch(/signature/);
    for (const wrong of [
      signature.slice(0, -1),
      `${signature}0`,
      signature.slice(7),
      "sha256=",
      "é".repeat(71),
    ]) {
      expect(fault(signed(wrong), "Hello, World!", secret)).toMatch(/signature/);
    }
    expect(fault({ "x-hub-signature": "sha1=00" }, "", secret)).toMatch(/neither/);
  });

  test("the published example of Standard Webhooks, and its own signer", () => {
    const [secret, body, at] = [
      "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw",
      '{"test": 2432232314}',
      1614265330_000,
    ];
    const signature = "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=";
    const id = "msg_p5jXN8AQM9LWM0D4loKWxJek";
    const headers = { "webhook-id": id, "webhook-timestamp": "1614265330", "webhook-signature": signature };
    const changed = (name, value) => fault({ ...headers, [`webhook-${name}`]: value }, body, secret, at);
    expect(new Webhook(secret).sign(id, new Date(at), body)).toBe(signature);
    for (const seconds of [-300, 0, 300])
      expect(fault(headers, body, secret, at + seconds * 1000)).toBeUndefined();
    for (const seconds of [-301, 301])
      expect(fault(headers, body, secret, at + seconds * 1000)).toMatch(/timestamp/);
    expect(changed("signature", `v1,AAAA v1a,BBBB ${signature}`)).toBeUndefined();
    expect(changed("signature", signature.replace("v1", "v2"))).toMatch(/signature/);
    expect(changed("id", "msg_other")).toMatch(/signature/);
    expect(changed("timestamp", "1614265331")).toMatch(/signature/);
    // With an empty key, anyone could sign.
    for (const weak of ["whsec_", "whsec_A", "plain text"])
      expect(fault(headers, body, weak, at)).toMatch(/whsec_/);
  });
});
