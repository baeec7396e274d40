const ODD_BYTES = [
  "\0",
  "\n",
  "\r",
  "\r\n",
  " ",
  "\t",
  "\\",
  '"',
  "'",
  "\xff",
  "\xc3",
  "\xe2\x80\xa8",
  "\x1b",
];

/** What a reader may not expect in a field. The last ones cannot be turned into text or a number. */
const ODD_VALUES = [
  ...[
    "null",
    "true",
    "-1",
    "0.5",
    "1e999",
    "9007199254740993",
    '""',
    '"7"',
    '"\\ud800"',
    "[]",
    "[null]",
    "{}",
  ],
  ...['{"__proto__":null}', '{"toString":null}', '[{"toString":null}]'],
];

const splice = (text, at, length, added = "") => text.slice(0, at) + added + text.slice(at + length);

function sliceOf(text, random, lengthMax) {
  const start = random.below(text.length);
  return text.slice(start, start + 1 + random.below(lengthMax));
}

/** Gives a JSON field another value, and leaves the text well formed. */
function withOddValue({ text, at, random }) {
  const colon = text.indexOf('":', at);
  return colon === -1 ? text : splice(text, colon + 2, 0, `${random.pick(ODD_VALUES)},"was":`);
}

const MUTATIONS = [
  ({ text, at, random }) => splice(text, at, 1, String.fromCharCode(random.below(256))),
  ({ text, at, random }) => splice(text, at, 1 + random.below(random.pick([1, 12, 200]))),
  ({ text, at, random }) => splice(text, at, random.below(2), random.pick(ODD_BYTES)),
  ({ text, at, random, words }) => splice(text, at, random.below(3), random.pick(words)),
  ({ text, at, random, words }) => splice(text, at, 0, random.pick(words)),
  ({ text, at, random, samples }) => splice(text, at, 0, sliceOf(random.pick(samples), random, 100)),
  ({ text, at }) => text.slice(0, at),
  withOddValue,
  withOddValue,
];

/** Makes a target's inputs. Inside, a text has a character for each byte. */
export class Inputs {
  constructor({ samples, words = ODD_BYTES }) {
    const narrow = (each) => Buffer.from(each).toString("latin1");
    this.samples = samples.map(narrow);
    this.words = words.map(narrow);
  }

  mutated(random, sample = random.pick(this.samples)) {
    let text = sample;
    for (let left = 1 + random.below(random.pick([1, 3, 8])); left > 0; left--) {
      text = random.pick(MUTATIONS)({ ...this, text, random, at: random.below(text.length + 1) });
    }
    return Buffer.from(text, "latin1");
  }

  /** A sample with one long run in it, which is what makes a careless scan quadratic. */
  pumped(random, bytes) {
    const text = random.pick(this.samples);
    const piece = () => random.pick([random.pick(this.words), sliceOf(text, random, 4)]);
    const unit = piece() + random.pick(["", piece()]) || " ";
    const at = random.below(text.length + 1);
    const run = unit.repeat(bytes / unit.length);
    return Buffer.from(splice(text, at, random.pick([0, text.length]), run), "latin1");
  }
}

/** Repeats a shape's opener, and its closer as often. */
export function grown([start, opener, middle = "", closer = "", end = ""], bytes) {
  const times = Math.floor(bytes / (opener.length + closer.length));
  return Buffer.from(start + opener.repeat(times) + middle + closer.repeat(times) + end);
}
