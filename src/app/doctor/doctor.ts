import { freeBytes } from "../../base/disk-reserve.ts";
import { explain } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { formatBytes } from "../../base/limits.ts";
import { ON_MACOS } from "../../base/platform.ts";
import { teamProviders } from "../../models/names.ts";
import { RUNTIMES } from "../../runtimes/catalogue.ts";
import type { Backend } from "../../sandbox/backend.ts";
import { type Dialogue, Installer } from "../../sandbox/bubblewrap/install.ts";
import { type Installation, readInstallation } from "../../store/installation.ts";
import { sharingOf } from "../../store/shared.ts";
import { openStoreOf } from "../../store/store.ts";
import { VaultContents } from "../../vault/contents.ts";
import { findProject, guardedRoot } from "../../workspace/project.ts";
import { type Installed, type InstallParts, installAgent } from "../agents/install.ts";
import { type App, requireKnownSystem } from "../app.ts";
import { loadConfig } from "../config.ts";
import type { Config } from "../config-schema.ts";
import { loadPolicy } from "../policy/load.ts";
import { withScratch } from "../scratch.ts";
import { learnSecrets } from "../secrets/known-secrets.ts";
import { chooseBackend } from "../turn/choose-backend.ts";
import { openModel } from "../turn/open-model.ts";
import { examineAgent } from "./agents.ts";
import {
  examineEngine,
  examineLimit,
  SEATBELT_FINDING,
  tryOverlay,
  trySandbox,
  trySharing,
} from "./backends.ts";
import { examineGit, examinePolicy, examineVault } from "./checks.ts";
import { examineTeamServer } from "./team.ts";

export interface Check {
  name: string;
  /** `warning`: Paddock works, with less. `failed`: a run would not start. `absent`: an agent that is not installed. */
  status: "ok" | "warning" | "failed" | "absent";
  detail: string;
  remedy?: string;
  /** The program that was tried. */
  program?: string;
  /** What holds a limit. */
  mechanism?: string;
}

export type Finding = Omit<Check, "name">;

const LITTLE_SPACE_BYTES = 64 * 1024 * 1024;

const ok = (detail: string): Finding => ({ status: "ok", detail });

async function check(
  name: string,
  ifItThrows: Check["status"],
  examine: () => Promise<Finding>,
): Promise<Check> {
  try {
    return { name, ...(await examine()) };
  } catch (error) {
    const { message, remedy } = explain(error);
    return { name, status: ifItThrows, detail: message, remedy };
  }
}

/** Tries each thing that a run needs, for real. It reaches only its database, a shared policy and a team's server. */
export async function examine(host: Host): Promise<Check[]> {
  const root = guardedRoot(host, findProject(host));
  let vault = VaultContents.EMPTY;
  let installation: Installation | undefined;
  const store = await check("store", "failed", async () => {
    const opened = await openStoreOf(host);
    try {
      vault = await VaultContents.read(opened, host);
      if (sharingOf(opened)) installation = await readInstallation(opened);
    } finally {
      await opened.destroy();
    }
    const free = freeBytes(host.home);
    const place = sharingOf(opened)?.place;
    if (free >= LITTLE_SPACE_BYTES) return ok(place ? `PostgreSQL at ${place}, and ${host.home}` : host.home);
    const remedy = "Free some space, or drop staged work with `paddock discard`.";
    return { status: "warning", detail: `${host.home} has only ${formatBytes(free)} free.`, remedy };
  });
  let backend: Backend | undefined;
  const sandbox = await check("sandbox", "failed", async () => {
    requireKnownSystem();
    const chosen = await backendInUse(host, root);
    const finding = await withScratch(host, (scratch) => trySandbox(host, chosen, root, scratch));
    if (finding.status === "ok") backend = chosen;
    return finding;
  });
  const checks = [store, sandbox];
  if (ON_MACOS) checks.push({ name: "seatbelt", ...SEATBELT_FINDING });
  else checks.push(...(await examineLinux(host, root, backend)));
  if (store.status !== "failed") {
    checks.push(await check("vault", "warning", async () => examineVault(vault, host, root)));
  }
  const known = installation;
  if (known) checks.push(await check("keys", "failed", () => examineKeys(host, known)));
  checks.push(await check("git", "warning", async () => examineGit(host, root)));
  checks.push(await check("policy", "failed", () => examinePolicy(host)));
  let config: Config | undefined;
  checks.push(
    await check("config", "failed", async () => {
      config = await loadConfig(host);
      return ok(Object.keys(config).length === 0 ? "the defaults" : "config.yaml is valid");
    }),
  );
  const redactor = learnSecrets(host, config ?? {}, vault);
  if (config) checks.push(...(await examineModels({ host, config, vault, redactor })));
  if (backend) checks.push(...(await examineAgents(host, root, backend)));
  return redactor.value(checks);
}

async function examineModels(app: Pick<App, "host" | "config" | "vault" | "redactor">): Promise<Check[]> {
  const checks: Check[] = [];
  for (const name of teamProviders(app.config)) {
    checks.push(await check("team server", "warning", () => examineTeamServer(app, name)));
  }
  checks.push(await check("model", "warning", async () => ok((await openModel(app, undefined)).name)));
  return checks;
}

async function examineAgents(host: Host, root: string | undefined, backend: Backend): Promise<Check[]> {
  const checks: Check[] = [];
  for (const runtime of Object.values(RUNTIMES).filter(({ program }) => program)) {
    const look = () => withScratch(host, (scratch) => examineAgent(host, runtime, backend, root, scratch));
    checks.push(await check(runtime.name, "warning", look));
  }
  return checks;
}

/** It only compares, so that trying keys out does not make them the installation's. */
async function examineKeys(host: Host, known: Installation): Promise<Finding> {
  (await import("../cluster/shared-keys.ts")).compareKeys(host, known);
  return ok(known.audit_key_id ? "the installation's" : "given, and not yet used with this database");
}

/** The one that a run would get. A policy that does not load is reported by its own check. */
async function backendInUse(host: Host, projectRoot: string | undefined): Promise<Backend> {
  const loaded = await loadPolicy({ host }, findProject(host)).catch(() => undefined);
  return chooseBackend(host, loaded?.policy ?? { sandbox: undefined }, { projectRoot });
}

async function examineLinux(
  host: Host,
  root: string | undefined,
  backend: Backend | undefined,
): Promise<Check[]> {
  const checks = backend?.strength === "os" ? await examineFeatures(host, backend) : [];
  for (const strength of ["container", "gvisor"] as const) {
    checks.push(await check(strength, "warning", () => examineEngine(host, strength, root, backend)));
  }
  return checks;
}

async function examineFeatures(host: Host, backend: Backend): Promise<Check[]> {
  return [
    await check("staging", "warning", () => withScratch(host, (scratch) => tryOverlay(backend, scratch))),
    await check("sharing", "warning", () => withScratch(host, (scratch) => trySharing(backend, scratch))),
    await check("memory", "warning", () => examineLimit(backend, "memory_mb", host)),
    await check("processes", "warning", () => examineLimit(backend, "processes", host)),
  ];
}

export async function fixSandbox(host: Host, dialogue: Dialogue): Promise<void> {
  requireKnownSystem();
  if (ON_MACOS) return dialogue.say("Seatbelt is part of macOS, so there is nothing to install.");
  await new Installer(host, guardedRoot(host, findProject(host)), dialogue).fix();
}

export function fixAgent(
  host: Host,
  name: string,
  parts: Omit<InstallParts, "projectRoot">,
): Promise<Installed> {
  requireKnownSystem();
  return installAgent(host, name, { ...parts, projectRoot: guardedRoot(host, findProject(host)) });
}
