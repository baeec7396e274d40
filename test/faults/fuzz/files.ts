// What is uploaded, fetched, or found in a cloned repository.
import assert from "node:assert/strict";
import { lstatSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, readlinkSync, rmSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import * as z from "zod";
import { argumentsOf, statementsOf } from "../../../src/app/import/starlark.ts";
import { parseJson } from "../../../src/base/config/data.ts";
import { parseMarkdownFile } from "../../../src/base/config/front-matter.ts";
import { Problem } from "../../../src/base/problem.ts";
import { codeIn, parseReply, REPLIES } from "../../../src/bucket/s3/replies.ts";
import { dockerfileText, readDockerfile } from "../../../src/templates/dockerfile.ts";
import { readDockerignore } from "../../../src/templates/dockerignore.ts";
import { bundleOf, parseWorkflow } from "../../../src/workflows/definition/load.ts";
import { encodeHeader, paddingAfter } from "../../../src/workspace/archive/blocks.ts";
import { unpackArchive } from "../../../src/workspace/archive/unpack.ts";
import { howeverCut, outcomeOf, streamOf } from "./properties.ts";

const BLOCK = 512;
const CHECKSUM = { start: 148, end: 156 };

function tarOf(...entries) {
  const blocks = entries.flatMap(({ content = "", ...fields }) => [
    encodeHeader({ type: "File", mode: 0o644, mtime: new Date(0), size: content.length, ...fields }),
    Buffer.from(content),
    paddingAfter(content.length),
  ]);
  return Buffer.concat([...blocks, Buffer.alloc(2 * BLOCK)]);
}

const FIELD_STARTS = [0, 1, 100, 124, 134, 136, 156, 157, 345];
const FIELD_TEXTS = ["../", "/", "l/", ".git/", "\0", "\xff", "\x80", "-1", "77777777777", ..."012356xgLKS"];

/** Damages fields of the headers, and mends the checksums, which would otherwise hide all else. */
function withOddHeaders(bytes, random) {
  const tar = Buffer.from(bytes);
  for (let start = 0; start + BLOCK <= tar.length; start += BLOCK) {
    const block = tar.subarray(start, start + BLOCK);
    if (!block.includes("ustar")) continue;
    if (random.below(3) === 0) block.write(random.pick(FIELD_TEXTS), random.pick(FIELD_STARTS), "latin1");
    const sum = block.fill(" ", CHECKSUM.start, CHECKSUM.end).reduce((total, byte) => total + byte);
    block.write(`${sum.toString(8).padStart(6, "0")}\0`, CHECKSUM.start);
  }
  return tar;
}

function contentOf(path) {
  const stats = lstatSync(path);
  if (stats.isSymbolicLink()) return readlinkSync(path);
  assert.equal(stats.mode & 0o7000, 0);
  return stats.isFile()
    ? readFileSync(path)
    : readdirSync(path).map((name) => [name, contentOf(join(path, name))]);
}

async function unpacked(chunks) {
  const outer = mkdtempSync("archive-");
  const folder = join(outer, "inner");
  mkdirSync(folder);
  const { refusal } = await outcomeOf(() => unpackArchive(streamOf(chunks), folder, { strip: 0 }), Problem);
  assert.deepEqual(readdirSync(outer), ["inner"]);
  const outcome = refusal ?? contentOf(folder);
  rmSync(outer, { recursive: true });
  return outcome;
}

const ARCHIVES = [
  tarOf({ path: "d/", type: "Directory" }, { path: "d/a", content: "one" }),
  tarOf({ path: "l", type: "SymbolicLink", linkpath: ".." }, { path: "aaa", content: "one" }),
  tarOf({ path: "é".repeat(60), content: "one" }, { path: "h", type: "Link", linkpath: "é".repeat(60) }),
];

export const archive = {
  samples: ARCHIVES,
  rounds: 60,
  async check(bytes, random) {
    const outcome = await howeverCut(random.pick([bytes, gzipSync(bytes)]), random, unpacked);
    await unpacked([withOddHeaders(random.pick(ARCHIVES), random)]);
    return typeof outcome !== "string";
  },
};

export const dockerignore = {
  samples: ["# built\n/dist/\n**/*.log\n!keep.log\n[^a-c]?\\*.o\n../a/./b\n"],
  words: ["*", "**/", "[", "]", "-", "\\", "!", "/", "..", "^", "😀"],
  shapes: [
    ["", "["],
    ["", "[\\]"],
    ["", `${"*a".repeat(1000)}\n`],
    ["", "../"],
  ],
  rounds: 400,
  async check(bytes) {
    const { value: ignores } = await outcomeOf(() => readDockerignore("file", `${bytes}\n!kept\nlost`));
    if (!ignores) return false;
    ignores(`src/${"a".repeat(40)}.log`);
    assert.deepEqual(["kept", "lost/a"].map(ignores), [false, true]);
    return true;
  },
};

export const dockerfile = {
  samples: ["# syntax\nFROM node:20 AS a\nCOPY --chmod=755 a b\nRUN npm ci && \\\n  # why\n  ls\nENV A=1\n"],
  words: ["\\\n", "\\", "\n", " ", "#", "--", "<", '["', " AS ", "\nFROM a\n"],
  shapes: [
    ["FROM a\nCOPY ", "--chmod=1 "],
    ["FROM a", " ", "b"],
    ["FROM a\nRUN ", "\\\n", "ls"],
  ],
  rounds: 1000,
  async check(bytes) {
    const { value } = await outcomeOf(() => readDockerfile("file", String(bytes)));
    // The engine is given the text that was written back, so that must mean the same.
    if (value) assert.deepEqual(readDockerfile("file", dockerfileText(value)), value);
    return value !== undefined;
  },
};

const OBJECT =
  "<Contents><Key>a&amp;b</Key><Size>3</Size><ETag>&quot;e&quot;</ETag><LastModified>2030-01-01T00:00:00Z</LastModified></Contents>";

export const s3Reply = {
  samples: [
    `<?xml version="1.0"?><ListBucketResult><IsTruncated>false</IsTruncated>${OBJECT}</ListBucketResult>`,
    "<Error><Code>NoSuchBucket</Code><Message>None.</Message></Error>",
  ],
  words: [
    "<",
    ">",
    "</",
    "&",
    "&#",
    "-",
    ".",
    "<![CDATA[",
    "<!--",
    '<!DOCTYPE a [<!ENTITY e "&e;">]>',
    "&e;",
  ],
  shapes: [
    ["", "<a>", "", "</a>"],
    ["<a>", "&", "</a>"],
    [`<ListBucketResult>${OBJECT.replace(">3<", ">-3<")}`, " ", "</ListBucketResult>"],
    ["<a ", "b ", ">"],
  ],
  rounds: 400,
  check(bytes) {
    const [page, code] = [parseReply(REPLIES.page, bytes), codeIn(bytes)];
    assert.match(code ?? "", /^\w{0,64}$/);
    // A size is taken from the room that a folder has left.
    for (const { Size } of page?.ListBucketResult.Contents ?? [])
      assert.ok(Number.isInteger(Size) && Size >= 0);
    return (page ?? code) !== undefined;
  },
};

export const starlark = {
  samples: [
    '# rules\nprefix_rule(\n  pattern = ["git", [\'push\', r"""a\\b"""]],\n  decision = "forbidden",\n)\n',
  ],
  words: ['"', "'", '"""', "\\", "[", "]", "(", ",", "=", "\n", "#"],
  shapes: [
    ["prefix_rule(", "[", "", "]", ")"],
    ["", '"\\'],
    ["", "'\\"],
  ],
  rounds: 600,
  async check(bytes) {
    const read = (statement) => argumentsOf("prefix_rule", statement);
    const { value } = await outcomeOf(() => statementsOf(String(bytes)).map(read));
    for (const rule of value ?? []) {
      for (const word of Object.values(rule).flat(Number.POSITIVE_INFINITY))
        assert.equal(typeof word, "string");
    }
    return value !== undefined;
  },
};

const YAML_WORDS = [
  "\n",
  "  ",
  "- ",
  ": ",
  "? ",
  "[",
  "{",
  "&a ",
  "*a",
  "<<: ",
  "!!",
  "|",
  "---\n",
  "#",
  '"',
  "'",
];

export const frontMatter = {
  samples: [
    "---\nname: a\ndescription: Use when: this\n  or that\ntools: &a [x, {y: 1.0}]\nmore: *a\n---\n\nBody.\n",
  ],
  words: YAML_WORDS,
  shapes: [
    ["---\na: ", "[", "", "]", "\n---\n"],
    ["---\na: b", " ", "c\n---\n"],
    ["---\n---\n", " ", "x"],
  ],
  bytes: 50_000,
  rounds: 200,
  async check(bytes) {
    const { value, refusal } = await outcomeOf(() => parseMarkdownFile("file", bytes, z.looseObject({})));
    if (refusal) assert.match(refusal, /^file/);
    return value !== undefined;
  },
};

export const jsonData = {
  samples: ['{"a":[1,-2.5e3,true,null,"é\\n\\u0041"],"__proto__":{"b":{}},"c":""}'],
  words: ["{", "}", "[", "]", ",", '"', "\\", "0", "e", "/*", "//"],
  shapes: [
    ["", "[", "", "]"],
    ["1.", "0", "1"],
  ],
  rounds: 600,
  async check(bytes) {
    const outcome = await outcomeOf(() => parseJson("file", String(bytes)));
    const strict = await outcomeOf(() => JSON.parse(bytes), SyntaxError);
    if ("value" in outcome && "value" in strict) assert.deepEqual(outcome.value, strict.value);
    return "value" in outcome;
  },
};

const expression = (source) => `\${{ ${source} }}`;
const WORKFLOW = {
  inputs: { names: { type: "array", default: ["a"] }, version: { type: "string", default: "3.10" } },
  steps: [
    { id: "a", run: "ls", env: { V: expression("inputs.version") }, retry: { attempts: 2 }, timeout: "1m" },
    { id: "b", for_each: expression("inputs.names.filter(n, n.matches('^a+'))"), do: { run: "ls" } },
  ],
};

export const workflow = {
  samples: [JSON.stringify(WORKFLOW)],
  words: [...YAML_WORDS, "${{", "}}", "(", ".", "?"],
  shapes: [["steps:\n- id: a\n  run: ls\n  env:\n    A: a", "${{"]],
  bytes: 50_000,
  rounds: 200,
  async check(bytes) {
    const load = () => bundleOf(parseWorkflow("file.yaml", bytes, true), assert.fail);
    const { value, refusal } = await outcomeOf(load);
    if (refusal) assert.match(refusal, /file\.yaml/);
    return value !== undefined;
  },
};
