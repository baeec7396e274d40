// What an agent writes or leaves behind: commands, edits, git's objects, ignore files and answers.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { jsonCandidates } from "../../../src/app/workflows/steps/json-in-text.ts";
import { maskCredentials } from "../../../src/audit/mask.ts";
import { sha256 } from "../../../src/base/sha256.ts";
import { shellWord } from "../../../src/base/wording.ts";
import { MarkdownStream } from "../../../src/cli/markdown/stream.ts";
import { policySchema } from "../../../src/policy/schema.ts";
import { partsOf } from "../../../src/policy/shell/parts.ts";
import { decideCall } from "../../../src/policy/tool-rules.ts";
import { replaceText } from "../../../src/tools/replace-text.ts";
import { ToolError } from "../../../src/tools/tool.ts";
import { mergeLines } from "../../../src/workspace/apply/merge.ts";
import { parseCommit, serialiseCommit } from "../../../src/workspace/git/commit-object.ts";
import { Unreadable } from "../../../src/workspace/git/objects.ts";
import { serialiseTree, Trees } from "../../../src/workspace/git/trees.ts";
import { joinLines, splitLines } from "../../../src/workspace/review/line-edits.ts";
import { patchOf } from "../../../src/workspace/review/patch.ts";
import { ignoreRules } from "../../../src/workspace/staging/ignore-rules.ts";
import { withTools } from "../../policy/layers.ts";
import { Inputs } from "./inputs.ts";
import { howeverCut, outcomeOf } from "./properties.ts";

const NO_PUSH = withTools({ deny: ["shell(git push*)"] });
const verdictOf = (command, policy = NO_PUSH) => decideCall(policy, { name: "shell", command }).verdict;

export const shell = {
  samples: [
    'for f in src/*.{ts,js}; do grep -n "$x" "$f" || echo $\'a\\tb\' >> /tmp/log 2>&1; done',
    "cat <<-EOF | env A=1 xargs -I{} git -C {} push\n\t$(ls `pwd`)\n\tEOF\n",
    "f() { case $1 in a|b) n=$((n + 1)) ;; *) [[ -n $2 ]] && a=(1 2) ;; esac; }",
    "if timeout 5 nice -n 1 make; then find . -exec rm {} + ; else diff <(ls) b; fi # end",
  ],
  words: "$( ) ` } ${ $(( )) ' \" \\\n ; && | < > << [ ] { ( ! = $' eval\t sudo\t git\tpush".split(" "),
  shapes: [
    ["", "$(", "ls", ")"],
    ["", "${a:-", "", "}"],
    ["", "if ", "ls"],
    ["", "env ".padEnd(20), "ls"],
    ["", "! ", "ls"],
    ["", "1"],
    ["ls >", "../"],
    ["echo ", "a["],
    ["echo ", "{a,"],
    ["echo $((", "a "],
    ["git ", "-a b "],
    ["cat ", "<<a ", "\n", "a\n"],
  ],
  bytes: 100_000,
  rounds: 600,
  check(bytes) {
    const script = String(bytes);
    assert.equal(verdictOf(`git push\n${script}`), "deny");
    const isDoubted = verdictOf(script) !== "allow";
    if (isDoubted) assert.notEqual(verdictOf(`bash -c ${shellWord(script)}`), "allow");
    return !partsOf(script).some(({ isUnknown }) => isUnknown);
  },
};

export const shellRule = {
  samples: ["git commit:*", "npm run 'a | b' *", '> /tmp/* "x y" \\*'],
  words: ["*", "'", '"', "\\", " ", "|", ">", ")", ":*"],
  rounds: 400,
  check(bytes) {
    const rule = `shell(${bytes})`;
    if (!policySchema.safeParse({ tools: { deny: [rule] } }).success) return false;
    const allowing = withTools({ default: "deny", allow: [rule] });
    const both = withTools({ allow: [rule], deny: [rule] });
    for (const command of ["git commit -m x", "npm run 'a | b' c", "$x", String(bytes)]) {
      const isNamed = decideCall(allowing, { name: "shell", command });
      if (isNamed.verdict === "allow") assert.equal(verdictOf(command, both), "deny");
    }
    return true;
  },
};

const TEXTS = [
  Array.from({ length: 24 }, (_, line) => `line ${line % 9}\n`).join(""),
  "--- a/f\r\n+++ b/f\r\n@@ -1 +1 @@\r\n\\ No newline at end of file\n\n\n-- \nlast",
];
const edits = new Inputs({ samples: TEXTS });
const NAMES = ["f", "a b", 'é"\\', "a\tb\n", "-", " b", "a "];

export const patch = {
  samples: TEXTS,
  shapes: [["", "a\nb\n"]],
  bytes: 50_000,
  rounds: 60,
  check(before, random) {
    const after = edits.mutated(random, before.toString("latin1"));
    if (after.equals(before)) return;
    const entryOf = (bytes) => ({
      type: "file",
      mode: 0o644,
      blob: sha256(bytes),
      size: bytes.length,
      bytes,
    });
    const file = { path: random.pick(NAMES), before: entryOf(before), after: entryOf(after), hunks: [] };
    const input = patchOf(file, { read: (entry) => entry.bytes });
    const cwd = mkdtempSync("patch-");
    writeFileSync(join(cwd, file.path), before);
    execFileSync("git", ["apply", "--whitespace=nowarn"], { cwd, input, stdio: "pipe" });
    assert.deepEqual(readFileSync(join(cwd, file.path)), after);
    rmSync(cwd, { recursive: true });
  },
};

export const edit = {
  samples: TEXTS,
  shapes: [
    ["", "a"],
    ["", "a".padEnd(21)],
  ],
  bytes: 2_000_000,
  rounds: 199,
  async check(bytes, random) {
    const text = String(bytes);
    const start = random.below(text.length / 2);
    const plain = (each) => each.replaceAll("\r", "");
    const replace = (...how) => outcomeOf(() => replaceText(text, ...how), ToolError);
    const piece = text.slice(start, start + 1 + text.length / 20);
    const { value } = piece === "" ? {} : await replace(piece, "new", false);
    if (value) assert.equal(plain(value.text).length, plain(text).length - plain(piece).length + 3);
    await replace("a", "long\n".repeat(2000), true);
  },
};

export const merge = {
  ...patch,
  rounds: 200,
  check(bytes, random) {
    const edited = () => splitLines(edits.mutated(random, bytes.toString("latin1")));
    const [base, yours, staged] = [splitLines(bytes), edited(), edited()];
    assert.deepEqual(joinLines(base), bytes);
    assert.deepEqual(mergeLines(base, yours, base), { lines: yours, clean: true });
    // No line that either side added is lost.
    const merged = new Set(mergeLines(base, yours, staged).lines.map((line) => line.trimEnd()));
    const old = new Set(base);
    for (const line of [...yours, ...staged]) assert.ok(old.has(line) || merged.has(line.trimEnd()), line);
  },
};

const ID = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";
const PERSON = "A Name <a@example.com> 1790000000 +0100";

export const commit = {
  samples: [
    `tree ${ID}\nparent ${ID}\nauthor ${PERSON}\ncommitter ${PERSON}\ngpgsig a\n b\n\nFix é\n\nWhy.\n`,
    `tree ${ID}\nauthor ${PERSON}\ncommitter ${PERSON}\nencoding ISO-8859-1\n\nFix\n`,
  ],
  words: ["\n", "\n\n", "\nparent ", "\nencoding utf-16le\n", "\nencoding shift_jis\n", "\nauthor "],
  shapes: [[`tree ${ID}\n`, `parent ${ID}\n`]],
  rounds: 1000,
  async check(bytes) {
    const { value } = await outcomeOf(() => parseCommit(ID, bytes), Unreadable);
    if (value) assert.deepEqual(parseCommit(ID, serialiseCommit(value, PERSON)), value);
    return value !== undefined;
  },
};

const treeEntry = (head) => Buffer.concat([Buffer.from(`${head}\0`), Buffer.from(ID, "hex")]);
const readTree = (bytes) => new Trees(async () => bytes).read(ID);

export const tree = {
  samples: [Buffer.concat(["100644 a", "100664 é", "120000 l", "40000 src", "160000 sub"].map(treeEntry))],
  words: ["\0", "/", ".", "..", " ", "0", "\n"],
  shapes: [["", "0"]],
  rounds: 1000,
  async check(bytes) {
    const { value } = await outcomeOf(() => readTree(bytes), Unreadable);
    if (!value) return false;
    for (const name of value.keys()) assert.doesNotMatch(name, /[/\0]|^\.{0,2}$/);
    assert.deepEqual(await readTree(serialiseTree(value)), value);
    return true;
  },
};

export const gitignore = {
  samples: ["# built\n/dist/\n*.log\n!keep.log\n**/a/**/b\\ \n[!a-c][[:digit:]]?.o\r\n"],
  words: ["*", "**/", "[", "]", "[:", ":]", "-", "\\", "!", "/", "(", "{", "|", "😀"],
  shapes: [
    ["", "["],
    ["", "*a"],
    ["", "**/"],
    ["[", "[:a", "]"],
  ],
  bytes: 100_000,
  rounds: 400,
  check(bytes) {
    const rules = ignoreRules(`${bytes}\n!/kept`);
    const decide = (path) => rules.findLast((rule) => rule.fits(path, false));
    decide(`src/${"a".repeat(40)}.log`);
    // No line reaches into the next.
    assert.equal(decide("kept"), rules.at(-1));
    assert.ok(rules.at(-1).isNegated);
  },
};

export const answer = {
  samples: ['Here: {"a": "}"} and\n```json\n{"ok": [1, 2]}\n```\n42'],
  words: ["{", "}", "[", '"', "\\", "```", "\n", " "],
  shapes: [["", " "]],
  rounds: 600,
  check(bytes) {
    const text = String(bytes);
    for (const candidate of jsonCandidates(text)) assert.ok(text.includes(candidate));
  },
};

export const auditTarget = {
  samples: ["curl -u me:pw -H 'Cookie: a=b' https://me:pw@example.com/?api_key=x --token y"],
  words: ["://", "@", ":", "=", "token", "-u", " ", '"', "$("],
  shapes: [["@", "://a"]],
  rounds: 1000,
  check: (bytes) => assert.ok(maskCredentials(`token=hunter22 ${bytes}`).startsWith("token=*** ")),
};

export const markdown = {
  samples: [
    "# A\n\n> - *b* [c](d) `e`\n\n| f | g |\n|---|--:|\n| 1 | 2 |\n\n```js\nlet h = 'i';\n```\n1. j\n",
  ],
  words: ["*", "_", "`", "```", "[", "](", "<", "> ", "- ", "|", "\n", "\x1b[2J"],
  shapes: [["", "> "]],
  bytes: 20_000,
  rounds: 100,
  check: (bytes, random) =>
    howeverCut(bytes, random, (chunks) => {
      const stream = new MarkdownStream();
      return [...chunks.flatMap((chunk) => stream.push(chunk.toString("latin1"), 60)), ...stream.end(60)];
    }),
};
