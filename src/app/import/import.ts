import { join, relative } from "node:path";
import type { Host } from "../../base/host.ts";
import { isWithin, resolveLinks } from "../../base/paths.ts";
import { projectShelf, type Shelf, userShelf } from "../../tools/skills/shelf.ts";
import { findProject, guardedRoot, isWorkable } from "../../workspace/project.ts";
import { rulesFor, surveyProject } from "../../workspace/survey.ts";
import { loadPolicy } from "../policy/load.ts";
import { trackedPaths } from "../policy/tracked.ts";
import { addCaveats } from "./caveats.ts";
import { importClaudeAgents } from "./claude-agents.ts";
import { importClaudeServers, serverListSchema, stateSchema } from "./claude-servers.ts";
import { importClaudeSettings } from "./claude-settings.ts";
import { importCodexConfig } from "./codex-config.ts";
import { importCodexRules } from "./codex-rules.ts";
import { importCommands, importSkills } from "./copies.ts";
import { Folder } from "./folder.ts";
import { type ImportReport, Ledger } from "./ledger.ts";
import { gather, ignoreLocal, localFile, requirePersonal } from "./local.ts";
import { LOCAL_SETTINGS, type Places, projectPlaces, userPlaces } from "./places.ts";
import { isThere, Reader } from "./reader.ts";
import { Scope } from "./scope.ts";
import { Servers } from "./servers.ts";
import { shaped } from "./shapes.ts";

export interface ImportOptions {
  /** Leaves the project alone. */
  user?: boolean;
  dryRun?: boolean;
}

export async function importSettings(host: Host, options: ImportOptions): Promise<ImportReport> {
  const project = findProject(host);
  const { root } = project;
  const { policy } = await loadPolicy({ host }, project);
  const ledger = new Ledger();
  const servers = new Servers();
  const scopes: Scope[] = [];
  // What was denied where it lay must not become readable as a copy.
  const rulesOf = (folder: string) => {
    const imported = scopes.flatMap((scope) => scope.rulesAt(["files", "deny"]));
    const deny = [...policy.files.deny, ...imported.map((value) => ({ value, source: "the import" }))];
    return rulesFor(folder, host, project, { ...policy, files: { ...policy.files, deny } });
  };
  // The home is never a project's folder: all in it has standing.
  const isProject = isWorkable(host, project) && !isWithin(resolveLinks(join(root, ".paddock")), host.home);

  const user = new Scope("user", new Folder(host.home, true), new Reader(ledger), ledger, host);
  scopes.push(user);
  const users = withoutProjects(userPlaces(host), guardedRoot(host, project), host, ledger);
  const disabled = users.claude ? importClaudeSettings(user, join(users.claude, "settings.json")) : [];
  const state = users.servers ? user.reader.settings(users.servers, stateSchema) : undefined;
  if (users.servers) importClaudeServers(user, servers, users.servers, state);
  importRest(user, servers, users, (folder) => userShelf(folder, folder, rulesOf));
  if (users.codex) importCommands(user, join(users.codex, "prompts"));
  listInstructions(users, ledger);
  if (options.user || !isProject) return conclude(scopes, undefined, options);

  const folder = new Folder(join(root, ".paddock"), false);
  const reader = new Reader(ledger, { root, rules: () => rulesOf(root) });
  const isTracked =
    isThere(localFile(folder)) &&
    (await trackedPaths(await surveyProject(host, project, policy, []))).includes(
      relative(root, localFile(folder)),
    );
  const shared = new Scope("project", folder, reader, ledger, host);
  const local = new Scope("local", folder, reader, ledger, host, () => requirePersonal(folder, isTracked));
  scopes.push(shared, local);
  const places = projectPlaces(root);
  disabled.push(...importClaudeSettings(shared, join(places.claude, "settings.json")));
  disabled.push(...importClaudeSettings(local, join(places.claude, LOCAL_SETTINGS)));
  const source = users.servers ?? "";
  const personal = ledger.attempt({ source, item: `project ${root}` }, () =>
    shaped(source, state?.projects?.[root] ?? {}, serverListSchema),
  );
  disabled.push(...(personal?.disabledMcpjsonServers ?? []), ...(personal?.disabledMcpServers ?? []));
  importClaudeServers(local, servers, source, personal, personal?.disabledMcpServers);
  importClaudeServers(
    shared,
    servers,
    places.servers,
    reader.settings(places.servers, serverListSchema),
    disabled,
  );
  importRest(shared, servers, places, (path) =>
    projectShelf(host, root, relative(root, path), rulesOf(root)),
  );
  gather(local, shared, user, disabled);
  return conclude(scopes, folder, options);
}

function importRest(
  scope: Scope,
  servers: Servers,
  places: Partial<Places>,
  shelfAt: (folder: string) => Shelf,
) {
  const { claude, codex, shared } = places;
  if (claude) {
    importClaudeAgents(scope, join(claude, "agents"));
    importCommands(scope, join(claude, "commands"));
  }
  if (codex) {
    importCodexConfig(scope, servers, codex);
    importCodexRules(scope, join(codex, "rules"));
  }
  for (const folder of [claude && join(claude, "skills"), codex && join(codex, "skills"), shared]) {
    if (folder) importSkills(scope, shelfAt(folder));
  }
}

/** A project's own are read where they are. */
function listInstructions({ claude, codex }: Partial<Places>, ledger: Ledger): void {
  for (const source of [claude && join(claude, "CLAUDE.md"), codex && join(codex, "AGENTS.md")]) {
    if (source && isThere(source))
      ledger.skip({ source, item: "your instructions" }, "Put them under instructions in an agent's file.");
  }
}

/** A project can point CODEX_HOME at itself, as through direnv, and would then pass for the user. */
function withoutProjects(
  places: Places,
  root: string | undefined,
  host: Host,
  ledger: Ledger,
): Partial<Places> {
  const isProjects = (path: string) =>
    root !== undefined && !isWithin(root, resolveLinks(host.userHome)) && isWithin(root, resolveLinks(path));
  const own = Object.entries(places).filter(([, source]) => {
    if (!isProjects(source) || !isThere(source)) return true;
    const reason =
      "It lies in this project, so it is not taken for yours. If it is, import from another folder.";
    ledger.skip({ source, item: "your own settings", restricts: true }, reason);
    return false;
  });
  return Object.fromEntries(own);
}

function conclude(
  scopes: Scope[],
  projects: Folder | undefined,
  { dryRun = false }: ImportOptions,
): ImportReport {
  const [{ ledger, folder: users }] = scopes as [Scope];
  const personal = projects && localFile(projects);
  const isPersonal = projects && ledger.imported.some(({ file }) => file === personal);
  // Before the file that it keeps out of a commit.
  const ignoring = isPersonal ? ignoreLocal(projects, dryRun) : [];
  const inProject = projects?.write(ledger, dryRun) ?? [];
  const written = [...users.write(ledger, dryRun), ...ignoring, ...inProject];
  addCaveats(scopes);
  return {
    dry_run: dryRun,
    written,
    imported: ledger.imported.map(({ source, item, file }) => ({ source, item, file })),
    unchanged: ledger.unchanged.length,
    not_imported: ledger.skipped,
    secrets: ledger.secrets,
    notes: [...ledger.notes],
    needs_trust: inProject.some((file) => /\.ya?ml$/.test(file)),
  };
}
