// One decision among 1,000 rules, in process: a shell command, a host and a file.
import { loadBundled } from "../support/bundle.mjs";
import { interleave } from "../support/rounds.mjs";

const RULES = 1000;
const DECISIONS = 5000;
const ENTRY = `
  export { decideTool } from "./src/gate/decide.ts";
  export { FileRules, NO_PATTERNS } from "./src/policy/file-rules.ts";
  export { decideHost } from "./src/policy/network/rules.ts";
  export { combineLayers } from "./src/policy/policy.ts";
  export { policySchema } from "./src/policy/schema.ts";
`;

/** `amount` rules, taking each shape in turn. */
function numbered(amount, ...shapes) {
  return Array.from({ length: amount }, (_, index) => shapes[index % shapes.length].replace("#", index));
}

const SHELL_SHAPES = [
  "shell(git task# *)",
  "shell(npm run job#:*)",
  "shell(tool# * --force*)",
  "shell(make t#)",
];
const HOST_SHAPES = ["host#.example.com", "*.zone#.example.com", "host#.example.com:8443"];
const POLICY = {
  tools: {
    default: "deny",
    deny: numbered(RULES / 2, ...SHELL_SHAPES),
    ask: numbered(RULES / 4, "shell(deploy# *)"),
    allow: [
      ...numbered(RULES / 4 - 4, "shell(npm run ok# *)"),
      "shell(cd *)",
      "shell(git status*)",
      "shell(head *)",
      "read_file",
    ],
  },
  network: {
    deny: numbered(RULES / 2, ...HOST_SHAPES),
    allow: [
      ...numbered(RULES / 2 - 1, ...HOST_SHAPES.map((shape) => shape.replace(".com", ".org"))),
      "*.example.net",
    ],
  },
  files: { deny: numbered(RULES, "secrets#/**", "*.ext#", "src/part#/*.key", "name#.txt") },
};

export async function measure(bench) {
  const { decideTool, decideHost, combineLayers, policySchema, FileRules, NO_PATTERNS } = await loadBundled(
    bench,
    "decision",
    ENTRY,
  );
  const placeOf = (path) => path.join(".");
  const policy = combineLayers([
    { kind: "user", file: "policy", rules: policySchema.parse(POLICY), standing: true, placeOf },
  ]);
  const rules = new FileRules({ ...NO_PATTERNS, denied: policy.files.deny });
  const terms = { policy, workspace: { path: "/p", cwd: "/p", mode: "staged", sandboxed: true, rules } };
  const shell = (command) => decideTool(terms, { name: "shell", effect: "runs", command });
  const read = (path) => decideTool(terms, { name: "read_file", effect: "reads", path });

  // No two inputs are alike, so nothing could be answered from a cache.
  const results = await interleave(
    {
      shell: timed("allow", (n) => shell(`cd app${n} && git status --short "$DIR" | head -n 20`)),
      host: timed("allow", (n) => decideHost(policy, { host: `a${n}.example.net`, port: 443 })),
      "allowed file": timed("allow", (n) => read(`src/components/view${n}/index.ts`)),
      "denied file": timed("deny", (n) => read(`src/part998/view${n}.key`)),
    },
    { rounds: 11 },
  );
  return Object.entries(results).map(([kind, paddock]) => ({
    name: `decision among ${RULES}: ${kind}`,
    unit: "µs",
    paddock,
    target: { atMost: 50 },
  }));
}

function timed(expected, decide) {
  let serial = 0;
  return () => {
    const start = performance.now();
    for (let done = 0; done < DECISIONS; done++) {
      const { verdict } = decide(serial++);
      if (verdict !== expected) throw new Error(`The verdict was ${verdict}, not ${expected}.`);
    }
    return ((performance.now() - start) * 1000) / DECISIONS;
  };
}
