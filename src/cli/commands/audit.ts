import { createReadStream, openSync, statSync } from "node:fs";
import { addAbortSignal, type Readable } from "node:stream";
import { withApp } from "../../app/app.ts";
import { cancelled, interruptible } from "../../app/audit/interruptible.ts";
import { publicKeyOf, type SearchOptions, searchTrail } from "../../app/audit/search.ts";
import { exportTrail, verifyFile, verifyTrail } from "../../app/audit/verify.ts";
import type { Found } from "../../audit/search.ts";
import { badFile } from "../../base/config/source-text.ts";
import { errorCode, errorMessage, PaddockError } from "../../base/errors.ts";
import { userPath } from "../../base/host.ts";
import { shellWord } from "../../base/wording.ts";
import { sharesStore } from "../../store/installation.ts";
import { storeFile } from "../../store/store.ts";
import type { CommandContext } from "../context.ts";
import { EXIT_CODES } from "../exit-codes.ts";
import { showEntries, showVerified } from "../views/audit.ts";
import { peekAtStdin } from "./audit-input.ts";

interface Flags {
  json?: boolean;
}

interface ShowFlags extends Flags, Omit<SearchOptions, "kinds" | "text"> {
  kind?: string[];
  denied?: boolean;
  grep?: string;
}

export function show(context: CommandContext, flags: ShowFlags): Promise<number> {
  const { out } = context.terminal;
  const kinds = flags.kind?.flatMap((list) => list.split(",")).map((kind) => kind.trim());
  const options = { ...flags, kinds, text: flags.grep, verdict: flags.denied ? "deny" : flags.verdict };
  return withApp(context.host, context.warn, async (app) => {
    const pages = interruptible(await searchTrail(app, options), context.signal);
    let isDamaged = false;
    async function* entries(): AsyncGenerator<Found> {
      for await (const page of pages) {
        isDamaged ||= page.some(({ damaged }) => damaged);
        yield* page;
      }
    }
    if (flags.json) await out.jsonWithList({}, "entries", entries());
    else if ((await showEntries(out, entries())) === 0) {
      const isEverywhere = flags.all || flags.session !== undefined;
      out.line(
        isEverywhere ? "No entries match." : "No entries of this project match. Add --all for every project.",
      );
    }
    if (isDamaged) context.warn("The trail has damaged entries. Run `paddock audit verify`.");
    return 0;
  }).catch((error) => {
    // A reader that has seen enough, such as `head`, needs no message.
    if (context.signal.aborted) return EXIT_CODES.cancelled;
    throw error;
  });
}

export function exportLines(
  context: CommandContext,
  flags: { session?: string },
  file?: string,
): Promise<number> {
  if (file !== undefined) {
    const remedy = `Write \`paddock audit export > ${shellWord(file)}\`.`;
    throw new PaddockError("usage", "An export is printed, and takes no file.", remedy);
  }
  const { out } = context.terminal;
  return withApp(context.host, context.warn, async (app) => {
    for await (const lines of exportTrail(app, flags.session, context.signal)) {
      out.write(lines);
      await out.drained();
    }
    return 0;
  });
}

export async function verify(
  context: CommandContext,
  named: string | undefined,
  flags: Flags & { publicKey?: string; anchor?: string[]; commit?: string },
): Promise<number> {
  const { host, terminal, signal } = context;
  const claim = flags.commit === undefined ? undefined : await claimOf(context, flags.commit);
  const options = {
    publicKey: flags.publicKey,
    anchors: flags.anchor,
    signal,
    watch: claim && (() => claim.see),
  };
  const stdin = named === undefined ? await peekAtStdin() : undefined;
  const file = stdin === "data" ? "-" : named;
  const report =
    file === undefined
      ? await withApp(host, context.warn, (app) => verifyTrail(app, options))
      : await verifyFile(host, chunksOf(openInput(context, file), signal), options);
  if (stdin === "silent") {
    report.warnings.push("Nothing came on stdin, so the store was checked. To wait for an export, give -.");
  }
  const source = sourceOf(context, file);
  const commit = claim && { ...claim.facts, ok: report.ok && claim.fault === undefined };
  if (flags.json) terminal.out.json({ source, ...report, ok: commit?.ok ?? report.ok, commit });
  else if (report.ok) showVerified(terminal.out, report, source);
  for (const warning of report.warnings) context.warn(warning);
  if (report.ok && claim?.fault) {
    const remedy =
      "Check it against the trail of the installation that made it. A rebase or an amend changes its files.";
    throw new PaddockError("failed", `Commit ${claim.facts.commit} does not verify. ${claim.fault}`, remedy);
  }
  if (commit?.ok && !flags.json) {
    const { session, checkpoint } = commit;
    terminal.out.line(
      `Commit ${commit.commit} has the files of session ${session}, under checkpoint ${checkpoint.seq}.`,
    );
  }
  if (!report.problem) return 0;
  const { line, message, other_key } = report.problem;
  const subject = `The ${file === undefined ? "audit trail" : "export"} in ${source}`;
  throw new PaddockError(
    "failed",
    `${subject} does not verify${line === undefined ? "" : ` at line ${line}`}. ${message}`,
    remedyFor(file, other_key && flags.publicKey === undefined),
  );
}

async function claimOf({ host }: CommandContext, revision: string) {
  const { CommitClaim } = await import("../../app/branches/verify-commit.ts");
  return CommitClaim.read(host, revision);
}

function sourceOf({ host }: CommandContext, file: string | undefined): string {
  if (file === undefined) return sharesStore(host) ? "PostgreSQL" : storeFile(host.home);
  return file === "-" ? "stdin" : userPath(host, file);
}

function remedyFor(file: string | undefined, lacksKey: boolean | undefined): string {
  if (file === undefined) {
    return "Keep a copy of the store and of PADDOCK_HOME as evidence, and compare it with a backup or an earlier export.";
  }
  return lacksKey
    ? "This installation's key was used. Give --public-key FILE, with the output of `paddock audit key` where the export was made."
    : "An export must be kept byte for byte. Get a new copy, and check that the public key is the signer's.";
}

function openInput({ host }: CommandContext, file: string): Readable {
  if (file === "-") return process.stdin;
  const path = userPath(host, file);
  try {
    if (statSync(path).isDirectory()) throw new Error("it is a folder");
    return createReadStream("", { fd: openSync(path, "r") });
  } catch (error) {
    const problem =
      errorCode(error) === "ENOENT" ? "no such file" : `cannot be read (${errorMessage(error)})`;
    throw badFile(path, `${problem}.`, "Check the path.");
  }
}

/** Ctrl-C must also end the wait for a silent stdin. */
async function* chunksOf(input: Readable, signal: AbortSignal): AsyncGenerator<Buffer> {
  try {
    yield* addAbortSignal(signal, input);
  } catch (error) {
    throw signal.aborted ? cancelled() : error;
  }
}

export async function key(context: CommandContext, flags: Flags): Promise<number> {
  const { out } = context.terminal;
  const publicKey = await withApp(context.host, context.warn, publicKeyOf);
  if (flags.json) out.json(publicKey);
  else out.write(publicKey.pem);
  return 0;
}
