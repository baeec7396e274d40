import { createPublicKey, verify } from "node:crypto";
import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { exportTrail, verifyFile } from "../../src/app/audit/verify.ts";
import { Session } from "../../src/sessions/session.ts";
import { World } from "../support/world.ts";
import { auditFile, openApp, sha256 } from "./support.ts";

const { signal } = new AbortController();

/** Two sessions that take turns, exported whole and singly. */
async function exports() {
  const world = new World();
  const { app } = await openApp(world);
  const about = { project: world.project, kind: "command", title: "" };
  const sessions = [await Session.create(app, about), await Session.create(app, about)];
  for (const message of ["plain", "é 日本 \u009b \ufffd \ud800", '"quoted"\r\n']) {
    for (const { log } of sessions) {
      log.warn(message);
      await log.flush();
    }
  }
  for (const session of sessions) await session.release();
  const exported = async (id) => {
    let text = "";
    for await (const piece of exportTrail(app, id, signal)) text += piece;
    return text;
  };
  return {
    world,
    whole: await exported(undefined),
    partial: await exported(sessions[0].id),
    check: (chunks) => verifyFile(app.host, chunks, { signal }),
  };
}

const SPELLINGS = [
  (text) => Buffer.from(text),
  (text) => Buffer.from(`\ufeff${text}`),
  (text) => Buffer.from(text.replaceAll("\n", "\r\n")),
  (text) => Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`, "utf16le"),
  (text) => Buffer.from(text, "utf16le").swap16(),
];

/** Follows "Writing a verifier" in docs/audit.md, and shares no code with Paddock. */
function holds(text, pem) {
  if (!text.endsWith("\n")) return false;
  const lines = text.slice(0, -1).split("\n");
  const entries = lines.map((line) => JSON.parse(line));
  const [header, end] = [entries[0], entries.at(-1)];
  let previous = { seq: 0, hash: "0".repeat(64) };
  for (const [index, entry] of entries.entries()) {
    const line = lines[index];
    if (entry.v !== 1 || line.slice(-75) !== `,"hash":"${sha256(line.slice(0, -75))}"}`) return false;
    if (index === 0) continue;
    const isNext = entry.seq === previous.seq + 1;
    if (isNext ? entry.prev !== previous.hash : !header.partial || entry.seq <= previous.seq) return false;
    if (entry.kind === "damage_found" || (entry.export && entry !== end)) return false;
    const isSigned = () => verify(null, Buffer.from(line.slice(0, -212)), pem, Buffer.from(entry.sig, "hex"));
    if (entry.kind === "checkpoint" && !isSigned()) return false;
    previous = entry;
  }
  const before = text.slice(0, -lines.at(-1).length - 1);
  const isFramed = header.kind === "export" && end.kind === "checkpoint";
  return isFramed && end.export?.lines === lines.length - 1 && end.export.sha256 === sha256(before);
}

test("a verifier written from the docs accepts an export, and no other", async () => {
  const { world, whole, partial } = await exports();
  const pem = readFileSync(auditFile(world, "public-key.pem"), "utf8");
  for (const text of [whole, partial]) {
    expect(text).toMatch(/^[ -~\n]+$/);
    expect(holds(text, pem)).toBe(true);
    expect(holds(text.replace("plain", "plane"), pem)).toBe(false);
    expect(holds(text.replace(/.*\n$/, ""), pem)).toBe(false);
  }
  const der = createPublicKey(pem).export({ type: "spki", format: "der" });
  expect(whole).toContain(`"key":"${sha256(der).slice(0, 32)}"`);
});

test("an export reads the same however it was saved, and in whatever pieces it arrives", async () => {
  const { whole, check } = await exports();
  const clean = await check([Buffer.from(whole)]);
  expect(clean).toMatchObject({ ok: true, entries: 8, checkpoints: 2, partial: false });
  for (const spell of SPELLINGS) {
    expect(await check([...spell(whole)].map((byte) => Buffer.of(byte)))).toEqual(clean);
  }
});

test("any single edit of an export fails", async () => {
  const { whole, partial, check } = await exports();
  const byteEdits = [
    (bytes, at, byte) => bytes.with(at, byte),
    (bytes, at, byte) => bytes.toSpliced(at, 0, byte),
    (bytes, _at, byte) => [...bytes, byte],
    (bytes, at) => bytes.toSpliced(at, 1),
    (bytes, at) => bytes.slice(0, at),
  ];
  const anyByte = fc.oneof(fc.integer({ min: 0, max: 255 }), fc.constantFrom(...Buffer.from("\r\n 0aA")));
  const pick = (items) => fc.constantFrom(...items);
  const files = [whole, partial].flatMap((text) => SPELLINGS.map((spell) => [...spell(text)]));
  // The edges of lines are where a lenient reader would slip.
  const placeIn = (bytes) => {
    const edges = bytes.flatMap((byte, at) => (at < 4 || byte === 10 || byte === 13 ? [at] : []));
    return fc.tuple(fc.constant(bytes), fc.oneof(fc.nat(bytes.length - 1), pick(edges)));
  };
  const property = fc.asyncProperty(
    fc.oneof(...files.map(placeIn)),
    pick(byteEdits),
    anyByte,
    async ([bytes, at], edit, byte) => {
      const edited = Buffer.from(edit(bytes, at, byte));
      fc.pre(!edited.equals(Buffer.from(bytes)));
      expect((await check([edited])).ok).toBe(false);
    },
  );
  await fc.assert(property, { seed: 7, numRuns: 1000 });

  for (const text of [whole, partial]) {
    const lines = text.split(/(?<=\n)/);
    const edits = lines.flatMap((line, at) => [
      lines.toSpliced(at, 1),
      lines.toSpliced(at, 0, line),
      lines.slice(0, at),
      ...lines.slice(0, at).map((other, otherAt) => lines.with(at, other).with(otherAt, line)),
    ]);
    for (const edited of edits) expect((await check([Buffer.from(edited.join(""))])).ok).toBe(false);
    expect((await check([Buffer.from(text)])).ok).toBe(true);
  }
});

test("a partial export cannot be given a rewritten entry, nor pass for a whole one", async () => {
  const { partial, check } = await exports();
  const rehashed = (from, to) =>
    partial.replace(/^(.*),"hash":"\w+"\}$/gm, (_, start) => {
      const changed = start.replace(from, to);
      return `${changed},"hash":"${sha256(changed)}"}`;
    });
  expect((await check([Buffer.from(rehashed("", ""))])).ok).toBe(true);
  for (const text of [
    rehashed("plain", "plane"),
    rehashed(/"partial":true,"session":"\w+"/, '"partial":false'),
  ]) {
    expect((await check([Buffer.from(text)])).ok).toBe(false);
  }
});

test("an endless line is refused without being read", async () => {
  const { check } = await exports();
  let chunks = 0;
  function* endless() {
    while (++chunks < 1000) yield Buffer.alloc(16_384, "x");
  }
  expect((await check(endless())).problem).toMatchObject({
    line: 1,
    message: expect.stringMatching("longer"),
  });
  expect(chunks).toBeLessThan(10);
});
