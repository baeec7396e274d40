// What is stored or read back: files of settings, the vault, the audit trail, a session's events and its questions.
import { DummyDriver, Kysely, PostgresAdapter, PostgresQueryCompiler } from "kysely";
import { askingOfRun } from "../../../src/app/turn/asking.ts";
import { Approver } from "../../../src/approvals/approver.ts";
import { verifyExport } from "../../../src/audit/verify/file.ts";
import { parseSource } from "../../../src/base/config/document.ts";
import { Secret } from "../../../src/base/secret.ts";
import { Feed } from "../../../src/sessions/feed.ts";
import { Lost } from "../../../src/store/postgres/link.ts";
import { Presence } from "../../../src/store/postgres/presence.ts";
import { despiteLosses } from "../../../src/store/postgres/transaction.ts";
import { Vault } from "../../../src/vault/vault.ts";
import { pass } from "./clock.ts";
import { bytes, list, text } from "./sizes.ts";
import { newSession, openedApp, unaborted } from "./stand-ins.ts";
import { lower, refuseWith } from "./trials.ts";

function repeatsByAlias(total) {
  const share = Math.floor(total / 64);
  const anchors = `x-a: &a ${text(share)}\nx-b: &b ${text(total - 63 * share)}\n`;
  return parseSource("a.yaml", `${anchors}list: [${"*a, ".repeat(63)}*b]\n`);
}

/** The first secret's row is padded, since the size of a sealed value is not the test's to choose. */
async function fillsVault(total) {
  const app = await openedApp();
  const vault = new Vault(app);
  await vault.set("FIRST", new Secret(text(100)));
  const { sealed } = await app.store.selectFrom("secrets").select("sealed").executeTakeFirstOrThrow();
  const padded = { sealed: sealed.padEnd(total - sealed.length, "=") };
  await app.store.updateTable("secrets").set(padded).execute();
  await vault.set("OTHER", new Secret(text(100)));
}

/** A line that is short enough is then found to be no entry. */
async function readsAuditLine(length, ending) {
  await verifyExport([Buffer.from(text(length) + ending)], {}).catch((error) => {
    if (!error.message.includes("not how an export begins")) throw error;
  });
}

/** Whether a subscriber who comes late gets the first event from memory, where it has a field that no store keeps. */
async function feedsFromMemory(total, transcripts) {
  const app = { ...(await openedApp()), transcripts };
  const { id, log } = await newSession(app);
  const feed = new Feed(app.store, transcripts);
  const stop = new AbortController();
  const broadcast = feed.broadcast(log);
  const follow = (afterSeq) => feed.follow(id, afterSeq, stop.signal).next();
  const first = { type: "text_delta", text: "", isLive: true };
  const stamped = (event) => JSON.stringify({ ...event, session_id: id, seq: 1, at: new Date() }).length;
  const last = { type: "thread" };
  log.append({ ...first, text: bytes(total - stamped(first) - stamped(last)) });
  log.append(last);
  await follow(1);
  const { value } = await follow(0);
  stop.abort();
  await broadcast.end();
  return value.isLive === true;
}

async function approverIn(app) {
  const { store, log } = await newSession(app);
  const approver = new Approver({ store, log, asking: askingOfRun(app, {}, false), signal: unaborted() });
  return async (call_id) => {
    const call = { kind: "tool", call_id, name: "shell", input: {}, summary: call_id, effect: "runs" };
    const setting = { folder: "", workspace: "staged", sandboxed: true, reason: "a rule asks", source: "" };
    const { decision } = await approver.ask({ ...call, ...setting });
    refuseWith(decision && `${decision.verdict}: ${decision.reason}`);
  };
}

async function leavesOpen(count, app) {
  const ask = await approverIn(app);
  for (const id of list(count)) await ask(id);
}

async function staysOpen(ms, app) {
  const ask = await approverIn(app);
  await ask("call");
  pass(ms);
  await ask("call");
}

function triesStatement(connections) {
  let left = connections;
  const link = { address: { host: "localhost" }, ready: async () => {} };
  return despiteLosses(link, async () => {
    if (--left > 0) throw new Lost();
  });
}

/** This process has come back from an outage. The database has no rows, so an older one has not. */
async function excusesAbsence(ms) {
  lower("databaseReturnSeconds", 0);
  const dialect = {
    createAdapter: () => new PostgresAdapter(),
    createDriver: () => new DummyDriver(),
    createQueryCompiler: () => new PostgresQueryCompiler(),
  };
  const presence = new Presence();
  for (const now of [2, 3]) await presence.enter({ query: async () => ({ rows: [{ now }] }) });
  pass(ms);
  return (await presence.living(new Kysely({ dialect }), ["pg-1-1"])).length === 1;
}

export const STORE_SIZES = [
  ["configAliasCharacters", repeatsByAlias, { told: "stand for over 4194304 characters" }],
  ["vaultBytes", fillsVault, { lowerTo: 1024, told: "The vault is full" }],
  ["auditLineBytes", (n) => readsAuditLine(n, "\n"), { told: "longer than any entry" }],
  ["auditLineBytes", (n) => readsAuditLine(n, "\r\n"), { told: "longer than any entry" }],
  ["feedBytes", (n) => feedsFromMemory(n, true)],
  ["unstoredFeedBytes", (n) => feedsFromMemory(n, false), { lowerTo: 1024 }],
  ["questionsPerTurn", leavesOpen, { given: openedApp, told: /deny.*64 questions are open already/ }],
  ["databaseAttempts", triesStatement, { told: "the connection keeps breaking" }],
];

export const STORE_WAITS = [
  ["databaseGraceSeconds", excusesAbsence],
  ["defaultApprovalSeconds", staysOpen, { given: openedApp, told: /deny.*expired unanswered/ }],
];
