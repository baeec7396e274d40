import fc from "fast-check";
import stringWidth from "string-width";
import { describe, expect, test } from "vitest";
import { Composer } from "../../src/cli/chat/screen/composer.ts";
import { KeyDecoder } from "../../src/cli/chat/screen/key-decoder.ts";
import { rowsAboveCursor } from "../../src/cli/chat/screen/reflow.ts";
import { graphemes } from "../../src/cli/lines/graphemes.ts";
import { clipLine, wrapLine } from "../../src/cli/lines/wrap.ts";
import { spanText, styled } from "../../src/cli/terminal.ts";

const SEEDED = { seed: 7, numRuns: 200 };
const [UP, DOWN, RIGHT, LEFT] = ["\x1b[A", "\x1b[B", "\x1b[C", "\x1b[D"];
const CHARACTERS = ["a", "word", " ", "語", "👩‍👩‍👧", "🇳🇴", "e\u0301"];
const paste = (text) => `\x1b[200~${text}\x1b[201~`;
const plain = (line) => line.map(spanText).join("");
const piecesOf = (pieces) => fc.array(fc.constantFrom(...pieces), { maxLength: 60, size: "max" });

function decode(...chunks) {
  const decoder = new KeyDecoder();
  return [...chunks.flatMap((chunk) => decoder.push(Buffer.from(chunk))), ...decoder.flush()];
}

function compose(chunks, { columns = 40, entries = [] } = {}) {
  const sent = [];
  const composer = new Composer({
    user: { onSubmit: (text) => sent.push(text), onEnd() {}, onInterrupt() {} },
    history: { entries, add() {} },
  });
  for (const keystroke of decode(...chunks)) composer.press(keystroke, columns);
  const { lines, cursor } = composer.field(columns);
  return { composer, sent, rows: lines.map(plain), cursor };
}

describe("keys", () => {
  test.each([
    [["\x1b[13;2u\x1b[27;2;13~\x1b\r\n"], "shift+enter shift+enter alt+enter ctrl+j"],
    [["\x1b[99;5u\x1b[27;5;99~\x1b[1089::99;5u\x1b[99;133u"], "ctrl+c ctrl+c ctrl+c ctrl+c"],
    [["\x1b[27u\x1b[9;2u\x1b[Z\x1b[57414u"], "escape shift+tab shift+tab enter"],
    [["\x1bOA\x1b[1;5D\x1b[3~\x1bb\x1b\x7f"], "up ctrl+left delete alt+b alt+backspace"],
    [["\x1b[27;2;65~\x1b[45:95;6u\x1f"], "A ctrl+- ctrl+_"],
    [["\x1b", "b", "\x1b", "[A", "\x1b\x1b"], "escape b up escape escape"],
    [["\x1bdo it\r"], "escape do it enter"],
    [["\x1b[15~\x1b[Ia"], "a"],
  ])("%j are %s", (chunks, names) => {
    const inputs = decode(...chunks);
    expect(inputs.map((input) => input.name ?? input.text).join(" ")).toBe(names);
  });

  test("are the same wherever the reads divide them", () => {
    const pieces = [...CHARACTERS, UP, "\r", "\x1b[13;2u", paste("é\r\n\x1b[20\x1b[A語"), paste("")];
    const spelt = (inputs) =>
      inputs.map((it) => (it.kind === "text" ? it.text : JSON.stringify(it))).join("");
    const property = fc.property(piecesOf(pieces), fc.integer({ min: 1, max: 9 }), (keys, size) => {
      const bytes = Buffer.from(keys.join(""));
      const chunks = [];
      for (let at = 0; at < bytes.length; at += size) chunks.push(bytes.subarray(at, at + size));
      expect(spelt(decode(...chunks))).toBe(spelt(decode(bytes)));
    });
    fc.assert(property, SEEDED);
  });
});

describe("the editor", () => {
  const entries = ["run the tests", "fix it", "Run lint"];
  const long = "line\n".repeat(50);

  test.each([
    ["Ctrl-A, E, B and F", ["bd\x01a\x06c\x05f\x02e"], "abcdef"],
    ["words", ["one two.three\x1bb\x1bb", "X\x1bf", "Y"], "one XtwoY.three"],
    ["Ctrl-W and Alt-Backspace", ["a b/c d/e\x17\x1b\x7f"], "a b/"],
    ["Alt-D and Ctrl-D", ["one two\x01\x1bd\x04"], "two"],
    ["kills that Ctrl-Y puts back together", ["a b c\x17\x17\x01\x19"], "b ca "],
    ["Ctrl-K and Ctrl-U", [`ab\ncd${LEFT}\x15${UP}${RIGHT}\x0b\x0b`], "ad"],
    ["undo, by the word", ["one", " ", "t", "wo", "\x15\x1f\x1f"], "one"],
    ["undo of Ctrl-C", ["kept\x03\x1f"], "kept"],
    ["a backslash before Enter", ["a\\\rb"], "a\nb"],
    ["the column across a short line", [`abcd\na\nabc${UP}${UP}X`], "abcXd\na\nabc"],
    [
      "a wrapped line",
      [`${"a".repeat(30)} ${"b".repeat(10)}${UP}X`],
      `${"a".repeat(10)}X${"a".repeat(20)} ${"b".repeat(10)}`,
    ],
    ["an accent that comes late", ["xe", "\u0301", "\x7f"], "x"],
    ["a paste as one character", [`a${paste(long)}${LEFT}b${RIGHT}\x7f`], "ab"],
    ["a paste that is killed and put back", [`${paste(long)}\x15a\x19`], `a${long}`],
    ["earlier messages", [`draft${UP.repeat(5)}${DOWN}`], "fix it"],
    ["the draft after them", [`draft${UP}${UP}${DOWN.repeat(3)}`], "draft"],
    ["a search", ["\x12run\x12\r!"], "run the tests!"],
    ["a search that is given up", ["draft\x12fix\x07"], "draft"],
  ])("handles %s", (_, chunks, text) => {
    expect(compose([...chunks, "\r"], { entries }).sent).toEqual([text]);
  });

  test("puts restored text ahead of the draft", () => {
    const { composer } = compose(["draft"]);
    composer.restore("queued");
    const { lines, cursor } = composer.field(40);
    expect([lines.map(plain), cursor]).toEqual([["> queued", "  draft"], { row: 1, column: 7 }]);
  });

  test("fits its rows and its cursor in the window after any keys", () => {
    const keys = [...CHARACTERS, ..."\n\x7f\x01\x05\x0b\x17\x19\x1f", UP, DOWN, LEFT, RIGHT, paste("\t\x07")];
    const property = fc.property(piecesOf(keys), fc.integer({ min: 10, max: 30 }), (chunks, columns) => {
      const { rows, cursor } = compose([...chunks, "§"], { columns, entries });
      for (const row of rows) expect(stringWidth(row)).toBeLessThanOrEqual(columns);
      expect(cursor.column).toBeLessThan(columns);
      const row = rows[cursor.row];
      if (cursor.column === 2) expect(rows[cursor.row - 1]).toMatch(/§$/);
      else expect(stringWidth(row.slice(0, row.indexOf("§") + 1))).toBe(cursor.column);
    });
    fc.assert(property, SEEDED);
  });
});

describe("lines", () => {
  test("wrap by word, with their styles and an indent", () => {
    expect(wrapLine(["- one ", styled("bold", "two three"), " 日本語の文章"], 10, ["  "])).toEqual([
      ["- one ", styled("bold", "two")],
      ["  ", styled("bold", "three"), " 日"],
      ["  本語の文"],
      ["  章"],
    ]);
    expect(clipLine(["a\t\x1b日本"], 11)).toEqual(["a   \\x1b日…"]);
  });

  test("fit, and lose nothing but spaces", () => {
    const solid = (text) => graphemes(text).filter((grapheme) => grapheme !== " ");
    const property = fc.property(piecesOf(CHARACTERS), fc.integer({ min: 2, max: 30 }), (pieces, columns) => {
      const text = pieces.join("").repeat(3);
      const rows = wrapLine([text], columns).map(plain);
      for (const row of rows) expect(stringWidth(row)).toBeLessThanOrEqual(columns);
      const whole = Array.from(new Intl.Segmenter().segment(text), ({ segment }) => segment);
      expect(rows.flatMap(solid)).toEqual(whole.filter((grapheme) => grapheme !== " "));
    });
    fc.assert(property, { ...SEEDED, numRuns: 50 });
  });

  test.each([
    ["cuts them", ">41;390;0", 1],
    ["wraps them", ">65;7600;1", 4],
  ])("are found again in a narrower terminal that %s", (_, identity, rows) => {
    const drawn = { widths: [80, 50, 80], cursor: { row: 1, column: 50 } };
    expect(rowsAboveCursor(drawn, { columns: 30, rows: 24 }, { identity, row: 20 })).toBe(rows);
  });
});

test("a long paste that the terminal did not mark is folded too, so that keys stay cheap", () => {
  const reads = Array.from({ length: 20 }, () => "word 語 ".repeat(400));
  expect(compose(reads).rows).toEqual(["> [Pasted 56,000 characters]"]);
  expect(compose([...reads, "!", "\r"]).sent).toEqual([`${reads.join("")}!`]);
});
