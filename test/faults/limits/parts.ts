// Limits that one function or class keeps, which is called directly.
import { truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { checkExposure } from "../../../src/app/access/first-key.ts";
import { mentionsIn } from "../../../src/app/chat/mentions.ts";
import { bestPaths } from "../../../src/app/chat/path-index.ts";
import { Steering } from "../../../src/app/chat/steering.ts";
import { Output } from "../../../src/app/sandboxes/output.ts";
import { processRequest, sandboxRequest } from "../../../src/app/sandboxes/requests.ts";
import { Backlog } from "../../../src/audit/backlog.ts";
import { sanitisedBody } from "../../../src/audit/sanitise.ts";
import { parseJsonBody } from "../../../src/base/parse-json-body.ts";
import { Redactor } from "../../../src/base/redactor.ts";
import { Secret } from "../../../src/base/secret.ts";
import { signatureOf, signingKeyOf } from "../../../src/base/standard-webhooks.ts";
import { isUsablePath } from "../../../src/bucket/folder/names.ts";
import { sourceTextOf } from "../../../src/code-index/syntax/source-text.ts";
import { hasTooManyMarks } from "../../../src/display/markdown.ts";
import { Admissions } from "../../../src/gateway/admissions.ts";
import { Progress } from "../../../src/gateway/models/progress.ts";
import { wholeReader } from "../../../src/gateway/models/reply-reader.ts";
import { parseBody } from "../../../src/gateway/models/request-body.ts";
import { RequestReader } from "../../../src/gateway/models/request-reader.ts";
import { partsOf } from "../../../src/policy/shell/parts.ts";
import { Album } from "../../../src/runtimes/album.ts";
import { Speech } from "../../../src/runtimes/external/speech.ts";
import { inMountOrder, readOnly } from "../../../src/sandbox/backend.ts";
import { readMessage } from "../../../src/server/e2b/connect.ts";
import { Log } from "../../../src/telemetry/log.ts";
import { readDockerignore } from "../../../src/templates/dockerignore.ts";
import { listTree } from "../../../src/templates/files.ts";
import { replaceText } from "../../../src/tools/replace-text.ts";
import { requireSecretName } from "../../../src/vault/entries.ts";
import { render } from "../../../src/workflows/expressions/render.ts";
import { signatureFault } from "../../../src/workflows/triggers/signature.ts";
import { requireBranchName } from "../../../src/workspace/branch/name.ts";
import { Effort } from "../../../src/workspace/review/effort.ts";
import { textLines } from "../../../src/workspace/review/review.ts";
import { requireRoom } from "../../../src/workspace/size.ts";
import { IgnoredPaths } from "../../../src/workspace/staging/ignored.ts";
import { layer, policyOf } from "../../policy/layers.ts";
import { scratchFolder } from "../../support/world.ts";
import { brackets, bytes, list, padded, path, text } from "./sizes.ts";

const redactor = new Redactor();
const isUnderstood = (script) => !partsOf(script).some(({ isUnknown }) => isUnknown);
const audited = (fields) => sanitisedBody({ kind: "decision", ...fields }, redactor);
const chatBody = (more) => ({ model: "m", messages: [], more });
const isCommand = (fields) => processRequest.safeParse({ command: "ls", ...fields }).success;

function steers(message) {
  const steering = new Steering();
  steering.open();
  return steering.add(message);
}

async function sendsAll(sizes) {
  const album = new Album();
  await album.add("hash", "content");
  const images = sizes.map((size) => ({ sha256: "hash", bytes: size }));
  return (await album.pictures(images, { takesImages: true })).size === images.length;
}

async function keepsOutput(sizes) {
  const output = new Output(false);
  await output.add(sizes.map((size) => ({ stream: "stdout", bytes: Buffer.alloc(size) })));
  return !(await output.read(0, 0)).dropped;
}

function keepsEntry(body) {
  const backlog = new Backlog();
  backlog.add(body);
  return backlog.peek().dropped === 0;
}

function logs(message) {
  let written = "";
  const stream = { on() {}, writableLength: 0, write: (line) => (written += line) };
  new Log(redactor, "info", stream).write("info", message);
  return written.includes(message);
}

/** The gate, which logs, hears of each of these denials. */
async function logsDenials(hosts) {
  let heard = 0;
  const connect = async () => ({ decision: { verdict: "allow" }, number: ++heard });
  const policy = policyOf(layer("user", { network: { deny: ["*.example.com"] } }));
  const admissions = new Admissions({ policy, gate: { connect }, log: { redactor } });
  await Promise.allSettled(
    hosts.map((host) => admissions.admit({ destination: { host, port: 443 }, request: "" })),
  );
  return heard === hosts.length;
}

function metersWhole(reply) {
  const progress = new Progress("chat");
  const reader = wholeReader(progress);
  reader.push(Buffer.from(JSON.stringify(reply)).toString("latin1"));
  reader.end();
  return progress.tokens !== undefined;
}

function readsRequest(body) {
  const request = Object.assign(Readable.from([Buffer.from(JSON.stringify(body))]), { headers: {} });
  return new RequestReader().using(request, { protocol: "chat" }, async () => {});
}

function e2bFrame(length) {
  const frame = Buffer.from(`\0....${JSON.stringify(text(length - 7))}`);
  frame.writeUInt32BE(length - 5, 1);
  return frame;
}

function isFresh(ageSeconds) {
  const secret = new Secret(`whsec_${Buffer.alloc(24, 1).toString("base64")}`);
  const body = Buffer.from("{}");
  const signature = signatureOf(signingKeyOf(secret), "id", "1000", body);
  const headers = { "webhook-id": "id", "webhook-timestamp": "1000", "webhook-signature": signature };
  return signatureFault({ headers, bytes: body }, secret, (1000 + ageSeconds) * 1000) === undefined;
}

function listsTemplate(size) {
  const root = scratchFolder();
  writeFileSync(join(root, "sparse"), "");
  truncateSync(join(root, "sparse"), size);
  return listTree(root, () => true);
}

function ignoresBy(file) {
  const ignored = new IgnoredPaths(
    () => file,
    { ignores: "", checkouts: [] },
    () => new Map(),
  );
  return ignored.rootOf("built") !== undefined;
}

function affordsComparisons(count) {
  const effort = new Effort();
  for (let done = 1; done < count; done++) effort.affordsComparison();
  return effort.affordsComparison();
}

export const PART_EDGES = [
  ["shellDepth", (n) => isUnderstood(`${"( ".repeat(n - 1)}ls${" )".repeat(n - 1)}`)],
  ["shellDepth", (n) => isUnderstood(`${"env ".repeat(n)}ls`)],
  ["pathCharacters", (n) => isUnderstood(`ls > ${path(n)}`)],
  ["pathCharacters", (n) => readDockerignore("file", path(n))],
  ["pathCharacters", (n) => isCommand({ cwd: path(n) })],
  ["steeringBytes", (n) => steers(bytes(n))],
  ["mentionsTried", (n) => mentionsIn(`@${list(n).join(" @")}`).length === n],
  ["completions", async (n) => (await bestPaths(list(n), "n")).length === n],
  ["sentImages", (n) => sendsAll(list(n, () => 1))],
  ["sentImageBytes", (n) => sendsAll([n - 1, 1])],
  ["editMatches", (n) => replaceText(text(n), "a", "b", true)],
  ["markdownMarks", (n) => !hasTooManyMarks("*".repeat(n))],
  ["agentTextBytes", (n) => new Speech({ redactor, append() {} }, "m").add("text", bytes(n))],

  ["sandboxMounts", (n) => inMountOrder(list(n, (index) => readOnly(`/n${index}`)))],
  ["sandboxPorts", (n) => sandboxRequest.safeParse({ ports: list(n, (index) => 2000 + index) }).success],
  ["sandboxSeconds", (n) => sandboxRequest.safeParse({ ttl_seconds: n }).success],
  ["sandboxSeconds", (n) => isCommand({ timeout_seconds: n })],
  ["sandboxCommandBytes", (n) => isCommand({ command: bytes(n) })],
  ["sandboxCommandBytes", (n) => isCommand({ env: padded(n, (A) => ({ A })) })],
  ["sandboxOutputBytes", (n) => keepsOutput([n - 1, 1])],
  ["sandboxOutputChunks", (n) => keepsOutput(list(n, () => 1))],
  ["e2bMessageBytes", (n) => readMessage([e2bFrame(n)])],

  ["gatewayRequestBytes", (n) => readsRequest(padded(n, chatBody))],
  ["gatewayRequestDepth", (n) => parseBody("chat", JSON.stringify(chatBody(JSON.parse(brackets(n - 1)))))],
  ["gatewayHeldBytes", (n) => metersWhole(padded(n, (more) => ({ usage: { prompt_tokens: 1 }, more })))],
  ["requestValues", (n) => parseJsonBody(Buffer.from(JSON.stringify(list(n, () => 0))))],
  ["loggedDenialRepeats", (n) => logsDenials(list(n, () => "a.example.com"))],
  ["loggedDeniedHosts", (n) => logsDenials(list(n, (index) => `n${index}.example.com`))],

  ["secretNameCharacters", (n) => requireSecretName(text(n))],
  ["tokenCharacters", (n) => checkExposure({}, { host: "127.0.0.1", token: text(n) })],
  ["auditTextCharacters", (n) => audited({ target: text(n) }).includes(text(n))],
  ["auditListItems", (n) => audited({ details: { names: list(n) } }).includes(JSON.stringify(list(n)))],
  ["auditBacklogBytes", (n) => keepsEntry(text(n))],
  ["logTextCharacters", (n) => logs(text(n))],
  ["webhookToleranceSeconds", isFresh],
  ["webhookToleranceSeconds", (n) => isFresh(-n)],
  ["expressionValueDepth", (n) => render(`\${{ item }}`, { item: JSON.parse(brackets(n)) })],

  ["branchNameBytes", (n) => requireBranchName(bytes(n))],
  ["bucketFolderKeyBytes", (n) => isUsablePath("p/", path(n - 2))],
  ["workspaceEntries", (n) => requireRoom({ entries: n })],
  ["templateBytes", listsTemplate],
  ["codeFileBytes", (n) => "text" in sourceTextOf(Buffer.alloc(n, "let a = 1;\n"))],
  [
    "textDiffBytes",
    (n) => textLines({ type: "file", size: n }, { read: () => Buffer.from("a") }) !== undefined,
  ],
  ["reviewBytes", (n) => new Effort().affords([Buffer.alloc(n - 1), Buffer.alloc(1)])],
  ["reviewComparisons", affordsComparisons],
  ["ignoreCharacters", (n) => ignoresBy("built\n#".padEnd(n - 1))],
];
