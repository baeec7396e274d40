// What people write: agents, policies, workflows, templates, frames, skills and settings.
import { join } from "node:path";
import * as z from "zod";
import { agentSchema } from "../../../src/agents/schema.ts";
import { pullRequestRequest } from "../../../src/app/proposals/requests.ts";
import { SETTINGS } from "../../../src/app/service/settings.ts";
import { parseData } from "../../../src/base/config/data.ts";
import { readConfigFile } from "../../../src/base/config/read.ts";
import { readFrame } from "../../../src/frames/read.ts";
import { policySchema } from "../../../src/policy/schema.ts";
import { sharedSchema } from "../../../src/policy/shared/schema.ts";
import { templateSchema } from "../../../src/templates/schema.ts";
import { listingSchema } from "../../../src/tools/plugins/protocol.ts";
import { readSkill } from "../../../src/tools/skills/read-skill.ts";
import { bundleOf, parseWorkflow } from "../../../src/workflows/definition/load.ts";
import { scratchFolder, writeFiles } from "../../support/world.ts";
import { brackets, bytes, list, named, path, text } from "./sizes.ts";

const fits = (schema) => (value) => schema.safeParse(value).success;
const [agent, policy, listing, pullRequest] = [
  agentSchema,
  policySchema,
  listingSchema,
  pullRequestRequest,
].map(fits);
const setting = (name) => fits(SETTINGS[name].schema);

const url = "https://example.com/";
const credential = (index) => ({ host: `h${index}.example.com`, secret: "TOKEN" });
const tool = (index) => ({ name: `n${index}`, description: "It works.", inputSchema: {} });
const publicKey = `ed25519:${"A".repeat(43)}`;

const workflow = (file) =>
  bundleOf(parseWorkflow("a.json", Buffer.from(JSON.stringify(file)), true), () => {});
const step = (body) => workflow({ steps: [{ id: "a", ...body }] });
const expression = (source) => `\${{ ${source} }}`;
const fanOut = (depth) =>
  depth === 0 ? { run: "ls" } : { for_each: expression("[1]"), do: fanOut(depth - 1) };
const withDefault = (value) =>
  workflow({ inputs: { a: { type: "array", default: value } }, steps: [{ id: "a", run: "ls" }] });
const cron = (length) => `${"0,".repeat(100)}0 0 * *`.padEnd(length - 1).concat("*");

const frame = (root) => "frame" in readFrame({ root });
const chart = (points, series) => ({
  type: "chart",
  kind: "bar",
  labels: list(points),
  series: list(series, (index) => ({ name: `n${index}`, values: list(points, Number) })),
});

function folderOf(files) {
  const root = scratchFolder();
  writeFiles(root, files);
  return root;
}

const skillText = ({ description = "It works.", body = "Do it." }) =>
  `---\ndescription: ${description}\n---\n${body}`;

function skill({ name = "a", files = {}, ...fields }) {
  const root = scratchFolder();
  writeFiles(join(root, "a"), { "SKILL.md": skillText(fields), ...files });
  return readSkill({ root, path: "a", label: "a", isDenied: () => false }, name);
}

const binaries = (size) => named(16, (index) => Buffer.alloc(Math.floor((size + index) / 16)));

export const DEFINITION_EDGES = [
  ["hooks", (n) => agent({ hooks: { before_tool: list(n, () => ({ run: "ls" })) } })],
  ["hookCommandCharacters", (n) => agent({ hooks: { end_of_turn: [{ run: text(n) }] } })],
  ["durationSeconds", (n) => agent({ hooks: { end_of_turn: [{ run: "ls", timeout_seconds: n }] } })],
  ["plugins", (n) => agent({ plugins: list(n) })],
  ["mcpServers", (n) => agent({ mcp_servers: named(n, () => ({ url })) })],
  ["httpTools", (n) => agent({ http_tools: named(n, () => ({ url, description: "It works." })) })],
  ["bucketFolders", (n) => agent({ bucket_folders: named(n, (index) => ({ prefix: `p${index}` })) })],
  ["bucketPrefixBytes", (n) => agent({ bucket_folders: { a: { prefix: path(n) } } })],
  ["namedChildren", (n) => agent({ agents: list(n) })],
  ["skills", (n) => agent({ skills: list(n) })],

  ["shellRuleCharacters", (n) => policy({ tools: { deny: [`shell(${text(n - "shell()".length)})`] } })],
  ["costCapUsd", (n) => policy({ limits: { max_cost_usd: n } })],
  ["networkCredentials", (n) => policy({ network: { credentials: list(n, credential) } })],
  [
    "credentialPaths",
    (n) => policy({ network: { credentials: [{ ...credential(0), paths: list(n, () => "/a") }] } }),
  ],
  ["sharedPolicyKeys", (n) => fits(sharedSchema)({ url, name: "a", keys: list(n, () => publicKey) })],

  ["templateSteps", (n) => fits(templateSchema)({ setup: list(n) })],
  ["pluginTools", (n) => listing(list(n, tool))],
  ["pluginDescriptionCharacters", (n) => listing([{ ...tool(0), description: text(n) }])],
  ["pullRequestTitleCharacters", (n) => pullRequest({ title: text(n) })],
  ["pullRequestSummaryCharacters", (n) => pullRequest({ summary: text(n) })],
  ["pullRequestIssues", (n) => pullRequest({ closes: list(n, (index) => index + 1) })],

  ["retentionDays", setting("audit_retention_days")],
  ["workerTimeoutSeconds", setting("worker_timeout_seconds")],
  ["historyEvents", setting("temporal_history_events")],

  ["stepAttempts", (n) => step({ run: "ls", retry: n })],
  ["items", (n) => step({ ...fanOut(1), max_items: n })],
  ["concurrentItems", (n) => step({ ...fanOut(1), max_concurrent: n })],
  ["workflowDepth", (n) => step(fanOut(n))],
  ["workflowWaitDays", (n) => step({ run: "ls", timeout: `${n}d` })],
  ["workflowNesting", (n) => withDefault(JSON.parse(brackets(n - 3)))],
  [
    "cronCharacters",
    (n) => workflow({ on: { schedule: { cron: cron(n) } }, steps: [{ id: "a", run: "ls" }] }),
  ],
  ["expressionDepth", (n) => step({ run: "ls", env: { A: expression(list(n, () => "1").join("+")) } })],
  [
    "patternSize",
    (n) => step({ run: "ls", if: expression(`'a'.matches('${"a{994}".repeat(9)}${text(n - 9000)}')`) }),
  ],

  ["frameLabelCharacters", (n) => frame({ type: "button", action: "a", label: text(n) })],
  ["frameOptions", (n) => frame({ type: "select", name: "a", label: "A", options: list(n) })],
  ["frameColumns", (n) => frame({ type: "table", columns: list(n), rows: [] })],
  ["frameSeries", (n) => frame(chart(1, n))],
  ["framePoints", (n) => frame(chart(n, 1))],
  ["frameValueCharacters", (n) => frame({ type: "input", name: "a", label: "A", value: text(n) })],

  ["skillNameCharacters", (n) => skill({ name: text(n) })],
  ["skillDescriptionCharacters", (n) => skill({ description: text(n) })],
  ["skillBodyCharacters", (n) => skill({ body: text(n) })],
  ["skillPathCharacters", (n) => skill({ files: { [path(n)]: "" } })],
  ["skillFileCharacters", (n) => skill({ files: { a: text(n) } })],
  ["skillFileBytes", (n) => skill({ files: { a: Buffer.alloc(n) } })],
  ["skillBytes", (n) => skill({ files: binaries(n - Buffer.byteLength(skillText({}))) })],
  ["skillFiles", (n) => skill({ files: named(n - 1, () => "") })],

  ["configFileBytes", (n) => readConfigFile(join(folderOf({ a: `#${bytes(n - 1)}` }), "a"), z.unknown())],
  ["yamlDataBytes", (n) => parseData("a.yaml", Buffer.from(`a: 1 #${bytes(n - "a: 1 #".length)}`))],
  ["requestDepth", (n) => parseData("a.json", Buffer.from(brackets(n)))],
  ["requestDepth", (n) => parseData("a.yaml", Buffer.from(brackets(n)))],
];
