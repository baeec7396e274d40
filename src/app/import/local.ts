// Paddock runs one agent file at a time, where the other agents add up the user's, the project's and the personal.
import { dirname, join } from "node:path";
import { readBounded } from "../../base/config/source-text.ts";
import { LIMITS } from "../../base/limits.ts";
import type { Draft } from "./draft.ts";
import { type Folder, loneFile } from "./folder.ts";
import { type Ledger, unconvertible } from "./ledger.ts";
import { isThere } from "./reader.ts";
import { LOCAL_AGENT, type Scope } from "./scope.ts";
import { serverName } from "./servers.ts";

const LOCAL_FILE = `agents/${LOCAL_AGENT}.yaml`;
const RESTRICTING_KEYS = ["policy", "hooks", "tools", "mode", "skills"];

function ignoreLines(folder: Folder): { file: string; text: string; isIgnored: boolean } {
  const file = join(folder.path, ".gitignore");
  folder.requirePlain(file);
  const text = isThere(file) ? String(readBounded(file, LIMITS.configFileBytes)) : "";
  return { file, text, isIgnored: text.split(/\r?\n/).includes(`/${LOCAL_FILE}`) };
}

/** One that an earlier import did not make, or that git tracks, would carry personal settings into a commit. */
export function requirePersonal(folder: Folder, isTracked: boolean): void {
  const { isIgnored } = ignoreLines(folder);
  const file = join(folder.path, LOCAL_FILE);
  const isOthers = [".yml", ".json"].some((ending) => isThere(file.replace(/\.yaml$/, ending)));
  if (isTracked || isOthers || (isThere(file) && !isIgnored)) {
    throw unconvertible(`It is personal, and the agent ${LOCAL_AGENT} in ${dirname(file)} may be committed.`);
  }
}

export function localFile(folder: Folder): string {
  return join(folder.path, LOCAL_FILE);
}

/** Gives the ignore file, if it had to change. */
export function ignoreLocal(folder: Folder, dryRun: boolean): string[] {
  const { file, text, isIgnored } = ignoreLines(folder);
  if (isIgnored) return [];
  const bytes = Buffer.from(`${text}${/[^\n]$/.test(text) ? "\n" : ""}/${LOCAL_FILE}\n`);
  if (!dryRun) folder.replace(file, [loneFile(bytes)]);
  return [file];
}

/** An agent that runs in the place of another is not bound by that one's file. */
function listDisplaced(ledger: Ledger, draft: Draft | undefined, reason: string): void {
  const keys = RESTRICTING_KEYS.filter((key) => draft?.get([key]) !== undefined);
  if (draft && keys.length > 0)
    ledger.skip({ source: draft.file, item: `its ${keys.join(", ")}`, restricts: true }, reason);
}

/** Gives the local agent the servers and children of both default agents, where no one agent has them all. */
export function gather(local: Scope, project: Scope, user: Scope, disabled: readonly string[]): void {
  const { ledger } = local;
  const used = (scope: Scope) => {
    const draft = scope.folder.opened(`agents/${scope.agentName}`);
    return draft && (draft.isChanged || !draft.isNew) ? draft : undefined;
  };
  for (const name of disabled.filter((each) => used(user)?.get(["mcp_servers", serverName(each)]))) {
    const item = { source: user.agent().file, item: `MCP server ${name} is off here`, restricts: true };
    ledger.skip(item, "Your default agent has it in every project that has none of its own.");
  }
  if (!used(project) && !used(local)) return;
  const [projects, users] = [project, user].map((scope) =>
    ledger.attempt({ source: scope.folder.path, item: "the default agent" }, () => scope.agent()),
  );
  const hasOwn = (draft: typeof users) => draft?.get(["mcp_servers"]) ?? draft?.get(["agents"]);
  if (used(project) && users && (users.isChanged || !users.isNew)) {
    ledger.notes.add(
      `Once trusted, the project's default agent takes the place of ${users.file} here, with all that it sets.`,
    );
  }
  if (used(project))
    listDisplaced(ledger, users, "Once trusted, the project's default agent runs here instead.");
  if (!used(local) && !hasOwn(users)) return;
  const switchedOff = disabled.map(serverName);
  for (const draft of [projects, users]) {
    if (!draft || !hasOwn(draft)) continue;
    const item = `the servers and agents of ${draft === users ? "your" : "the project's"} default agent`;
    ledger.record({ source: draft.file, item }, () => {
      const target = local.agent();
      const changes = Object.entries(draft.get(["mcp_servers"]) ?? {})
        .filter(([name]) => !switchedOff.includes(name) && target.get(["mcp_servers", name]) === undefined)
        .map(([name, server]) => target.set(["mcp_servers", name], server));
      return target.append(["agents"], (draft.get(["agents"]) ?? []) as string[]) ?? changes[0];
    });
  }
  if (!used(local)) return;
  listDisplaced(ledger, used(project) ? projects : users, `The agent ${LOCAL_AGENT} is without that.`);
  ledger.notes.add(
    `Your personal settings for this project hold only with \`--agent ${LOCAL_AGENT}\`. That agent has the servers and child agents of both default agents too, but none of their other keys. Git ignores its file.`,
  );
}
