import { generateKeyPairSync } from "node:crypto";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { redactorOf, secretsInVariable } from "../../src/app/secrets/known-secrets.ts";
import { widenCuts } from "../../src/base/redaction/cuts.ts";
import { Redactor } from "../../src/base/redactor.ts";
import { Secret } from "../../src/base/secret.ts";
import { clipMiddle } from "../../src/base/wording.ts";

const KEY = 'k3y/With+odd "parts"\\ é😀?>~0123456789';
const MASK = "[redacted]";
const knowing = (...values) => {
  const redactor = new Redactor();
  for (const value of values) redactor.addGiven(new Secret(value));
  return redactor;
};
const base64 = (text, kind = "base64") => Buffer.from(text).toString(kind);
const wrapped = (text, width, ending = "\n") => text.match(new RegExp(`.{1,${width}}`, "g")).join(ending);
const unitEscape = (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
const json = (text) => JSON.stringify(text).slice(1, -1);

const SPELLINGS = {
  raw: (text) => text,
  "URL-encoded": encodeURIComponent,
  "URL-encoded in lower case": (text) =>
    encodeURIComponent(text).replace(/%../g, (code) => code.toLowerCase()),
  "URL-encoded twice": (text) => encodeURIComponent(encodeURIComponent(text)),
  "as a form": (text) => String(new URLSearchParams({ a: text })).slice(2),
  "JSON-escaped": json,
  "JSON-escaped twice": (text) => json(json(text)),
  "JSON with escaped slashes": (text) => json(text).replaceAll("/", "\\/"),
  "JSON with every unit escaped": (text) => text.split("").map(unitEscape).join(""),
  hex: (text) => base64(text, "hex"),
  "hex as xxd wraps it": (text) => wrapped(base64(text, "hex").toUpperCase(), 60),
  base64url: (text) => base64(text, "base64url"),
  "base64, URL-encoded": (text) => encodeURIComponent(base64(text).replace(/=+$/, "")),
};

test.each(Object.entries(SPELLINGS))("a secret is masked: %s", (_name, spell) => {
  expect(knowing(KEY).text(`a=${spell(KEY)}&b`)).toBe(`a=${MASK}&b`);
});

test.each(["", "u:", "me:", "user:"])("base64 is masked after %j, however it is wrapped", (before) => {
  for (const after of ["", "\n", "ab", "tail"]) {
    const letters = base64(before + KEY + after);
    const lines = wrapped(letters, 16);
    for (const text of [
      letters,
      base64(before + KEY + after, "base64url"),
      lines,
      json(lines),
      wrapped(letters, 7, "\r\n  "),
    ]) {
      const rest = knowing(KEY)
        .text(text)
        .replace(/\s|\\n|=/g, "");
      // A letter at each end also holds bits of the neighbour.
      expect(rest.length).toBeLessThanOrEqual(MASK.length + Math.ceil(((before + after).length * 4) / 3) + 2);
    }
  }
});

test("a PEM key is masked whole, with line numbers, indented, and a line at a time", () => {
  const pem = generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey.export({
    type: "pkcs8",
    format: "pem",
  });
  const lines = pem.trim().split("\n");
  const redactor = knowing(pem);
  expect(redactor.text(pem)).toBe(`${MASK}\n`);
  expect(redactor.text(json(pem))).toBe(`${MASK}\\n`);
  expect(redactor.text(lines.join("\r\n    "))).toBe(MASK);
  expect(redactor.text(lines.map((line, index) => `${index + 8}\t${line}`).join("\n"))).toBe(`8\t${MASK}`);
  expect(redactor.text(`key.pem:3:${lines[2]}`)).toBe(`key.pem:3:${MASK}`);
  expect(redactor.text(`${lines[0]}\nanother`)).toBe(`${lines[0]}\nanother`);
});

test("secrets that overlap, or begin alike, leave nothing of either", () => {
  const redactor = knowing("abcd-1234", "abcd-1234-longer", "1234-wxyz");
  expect(redactor.text("abcd-1234-longer abcd-1234-wxyz abcd-1234-long")).toBe(
    `${MASK} ${MASK} ${MASK}-long`,
  );
});

test("text that only looks like a key stays, as do short values and placeholders", () => {
  const text = "sk-live-0123456780 sk-live-012345678 100% C:\\new ollama changeme";
  expect(knowing("sk-live-0123456789", "ollama", "changeme").text(text)).toBe(text);
});

test("keys are masked as well as values, and a clean value is not copied", () => {
  const clean = { list: [1, null, "some words"], at: new Date(0) };
  const redacted = knowing(KEY).value({ [KEY]: [{ deep: `is ${KEY}` }], clean });
  expect(redacted).toEqual({ [MASK]: [{ deep: `is ${MASK}` }], clean });
  expect(redacted.clean).toBe(clean);
});

test("the word that a cut divides is dropped once whole secrets are masked, and other text stays", () => {
  const widened = (text) => widenCuts(text, redactorOf([new Secret("Tr0ub4dor&correct#battery99")]));
  expect(widened(clipMiddle("a 0123456789-abcdefghij-ABCDEFGHIJ b", 24))).toBe("a \n[12 characters cut]\n b");
  for (const note of [
    " [rest of line cut]",
    " [... omitted end of long line]",
    "\n[1.5 KiB of output cut]",
  ]) {
    expect(widened(`x some-divided${note}`)).toBe(`x ${note}`);
    expect(widened(`x Tr0ub4dor&correct#battery99${note}`)).toBe(`x ${MASK}${note}`);
  }
  const ordinary = "The keyboard [shortcut]\ntheme=solarized\n[shortcut]\nsave_all=ctrl+s";
  expect(widened(ordinary)).toBe(ordinary);
});

test("both halves of a secret that a tool's cut divides are masked", () => {
  const secret = "0123456789-abcdefghij-ABCDEFGHIJ";
  const redactor = knowing(secret);
  expect(redactor.text(clipMiddle(`a ${secret} b`, 24))).toBe(`a ${MASK}\n[12 characters cut]\n${MASK} b`);
  for (const note of [
    " [rest of line cut]",
    " [... omitted end of long line]",
    "\n[2 KiB of output cut]\n",
  ]) {
    expect(redactor.text(`x ${secret.slice(0, 8)}${note}`)).toBe(`x ${MASK}${note}`);
  }
  expect(redactor.text(secret.slice(0, 20))).toBe(secret.slice(0, 20));
});

test("each of 1,000 secrets is masked, and a run of backslashes is no trap", () => {
  const secrets = Array.from({ length: 1000 }, (_, index) => `token-${(index * 7919).toString(36)}-secret`);
  expect(knowing(...secrets).text(secrets.join(" "))).toBe(secrets.map(() => MASK).join(" "));
  expect(knowing(`${"\\".repeat(30)}x`).text("\\".repeat(80))).toBe("\\".repeat(80));
});

describe("a stream", () => {
  test("holds back only what could begin a secret", () => {
    const stream = knowing("sk-live-0123456789").stream();
    expect([stream.push("Hello, sk-"), stream.push("y! sk"), stream.end()]).toEqual([
      "Hello, ",
      "sk-y! ",
      "sk",
    ]);
  });

  test("redacts a known secret however it is cut, just as the whole text is", () => {
    const from = (characters, length) => fc.string({ unit: fc.constantFrom(...characters), ...length });
    const secret = from([...'ab1%\\+/"é😀 \n'], { minLength: 8, maxLength: 20 }).map((inner) => `Q${inner}Z`);
    const noise = from([..."ab12Q%\\u0An \n\r\t[", "\n[3 characters cut]\n", "%0a"], { maxLength: 8 });
    const spell = fc.constantFrom(...Object.values(SPELLINGS), (text) =>
      wrapped(base64(`u:${text}`), 5, "\n12\t"),
    );
    const piece = fc.record({
      which: fc.nat(2),
      spell,
      noise,
      from: fc.nat(6),
      to: fc.nat(30),
      isWhole: fc.boolean(),
    });
    const cases = fc.tuple(
      fc.array(secret, { minLength: 1, maxLength: 3 }),
      fc.array(piece, { minLength: 1, maxLength: 5 }),
      fc.array(fc.integer({ min: 1, max: 9 }), { minLength: 1 }),
    );
    const property = fc.property(cases, ([secrets, pieces, sizes]) => {
      const redactor = knowing(...secrets);
      const spelt = pieces.map(({ which, spell }) => spell(secrets[which % secrets.length]));
      const text = pieces
        .map(
          ({ noise, from, to, isWhole }, index) =>
            noise + (isWhole ? spelt[index] : spelt[index].slice(from, to)),
        )
        .join("");
      const stream = redactor.stream();
      let streamed = "";
      for (let at = 0, turn = 0; at < text.length; at += sizes[turn++ % sizes.length]) {
        streamed += stream.push(text.slice(at, at + sizes[turn % sizes.length]));
      }
      streamed += stream.end();
      expect(streamed).toBe(redactor.text(text));
      for (const spelling of spelt) expect(streamed).not.toContain(spelling);
    });
    fc.assert(property, { seed: 20, numRuns: 1000 });
  });
});

test.each([
  ["NPM_TOKEN", "npm_0123456789", MASK],
  ["deploy_key", "0123456789", MASK],
  ["CLIENT_SECRET_2", "correct horse", MASK],
  ["PGPASSWORD", "swordfishes", MASK],
  [
    "DATABASE_URL",
    "postgres://app:p%40ss-word@db.example.com/app",
    `postgres://app:${MASK}@db.example.com/app`,
  ],
  ["CACHE_URL", "redis://:abc@db.example.com", `redis${MASK}db.example.com`],
  ["SORT_KEY", "session_id", "session_id"],
  ["NODE_ENV", "production-2", "production-2"],
])("the variable %s=%s is shown as %s", (name, value, shown) => {
  expect(redactorOf(secretsInVariable(name, value)).text(value)).toBe(shown);
});
