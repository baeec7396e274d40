import { existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { findTenant } from "../../app/access/tenants.ts";
import { type App, withApp } from "../../app/app.ts";
import { loadPolicy } from "../../app/policy/load.ts";
import {
  type AnchorRecord,
  exportAnchor,
  fileNameOf,
  findAnchor,
  listAnchors,
  retireAnchor,
  showAnchor,
} from "../../app/team/anchors.ts";
import { ServerAnchor } from "../../app/team/server-anchor.ts";
import { PaddockError } from "../../base/errors.ts";
import { userPath } from "../../base/host.ts";
import { count } from "../../base/wording.ts";
import { anchorPlaces } from "../../policy/anchor-places.ts";
import { findProject } from "../../workspace/project.ts";
import type { CommandContext } from "../context.ts";
import { localTime } from "../views/format.ts";
import { showTable } from "../views/table.ts";

interface Flags {
  project?: string;
  json?: boolean;
}

export async function send({ host, warn, signal, terminal: { out } }: CommandContext, flags: Flags) {
  const reports = await withApp(host, warn, async (app) => {
    const { policy } = await loadPolicy(app, findProject(host));
    const servers = anchorPlaces(policy.audit.anchors).servers.map((rule) => new ServerAnchor(app, rule));
    if (servers.length === 0) {
      throw new PaddockError(
        "usage",
        "No server is an anchor here.",
        "Set audit.anchor to one in your policy.",
      );
    }
    const sent: Array<{ server: string; sent: number }> = [];
    for (const server of servers) sent.push({ server: server.url, sent: await server.send({ signal }) });
    return sent;
  });
  if (flags.json) out.json(reports);
  else
    for (const { server, sent } of reports)
      out.line(`${server} is up to date: ${count(sent, "checkpoint")} sent.`);
  return 0;
}

export async function list({ host, warn, terminal: { out } }: CommandContext, flags: Flags): Promise<number> {
  const anchors = await withApp(host, warn, async (app) => {
    if (flags.project !== undefined) await findTenant(app, flags.project);
    return (await listAnchors(app.store, flags.project)).map(showAnchor);
  });
  if (flags.json) out.json(anchors);
  else if (anchors.length === 0) out.line("Nobody has sent checkpoints to this server.");
  else {
    showTable(out, anchors, [
      ["ID", ({ id }) => id],
      ["PROJECT", ({ project }) => project],
      ["STATUS", ({ status }) => status],
      ["CHECKPOINTS", ({ checkpoints }) => String(checkpoints)],
      ["LAST SENT", ({ updated_at }) => localTime(updated_at)],
      ["PERSON", ({ person }) => person],
    ]);
    for (const { id, status, conflict } of anchors) {
      if (conflict && status === "conflict")
        out.line(`${id}, at ${localTime(conflict.at)}: ${conflict.reason}.`);
    }
  }
  return 0;
}

export async function exportTo(context: CommandContext, id: string, folder: string, flags: Flags) {
  const { host, warn, terminal } = context;
  const written = await withApp(host, warn, async (app) => {
    const anchor = await anchorNamed(app, id);
    const place = userPath(host, folder);
    const checkpoints = join(place, fileNameOf(anchor));
    const public_key = checkpoints.replace(/\.jsonl$/, ".pem");
    // A retired trail and its successor may have the same name.
    if (existsSync(checkpoints))
      throw new PaddockError("usage", `${checkpoints} exists.`, "Name another folder.");
    await mkdir(place, { recursive: true });
    await writeFile(public_key, anchor.public_key);
    await writeFile(checkpoints, exportAnchor(app.store, anchor));
    return { checkpoints, public_key };
  });
  if (flags.json) terminal.out.json(written);
  else terminal.out.line(`Wrote ${written.checkpoints} and ${written.public_key}.`);
  return 0;
}

export async function retire({ host, warn, terminal: { out } }: CommandContext, id: string, flags: Flags) {
  const anchor = await withApp(host, warn, async (app) => retireAnchor(app, await anchorNamed(app, id)));
  if (flags.json) out.json(showAnchor(anchor));
  else out.line(`${anchor.id} (${anchor.person}) is retired. Its installation can begin another trail.`);
  return 0;
}

async function anchorNamed({ store }: App, id: string): Promise<AnchorRecord> {
  const anchor = await findAnchor(store, id);
  if (anchor) return anchor;
  throw new PaddockError("usage", "No anchored trail has that id.", "See `paddock audit anchors list`.");
}
