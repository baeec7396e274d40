import { relative } from "node:path";
import { projectAgentFiles, readAgent } from "../../agents/agent.ts";
import { bucketFoldersOf } from "../../agents/bucket-folders.ts";
import { readBounded } from "../../base/config/source-text.ts";
import { PaddockError } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { LIMITS } from "../../base/limits.ts";
import { sha256 } from "../../base/sha256.ts";
import { shellWord } from "../../base/wording.ts";
import { type Grant, grantsOf } from "../../policy/grants.ts";
import { findProjectPolicy, readLayer, standingOfPlace } from "../../policy/load.ts";
import type { Distrust } from "../../policy/policy.ts";
import {
  type Pin,
  pinOf,
  readPins,
  removePins,
  type TrustPlace,
  trustPlace,
  writePins,
} from "../../policy/trust.ts";
import { workflowGrants } from "../../workflows/definition/grants.ts";
import { parseWorkflow, projectWorkflowFiles } from "../../workflows/definition/load.ts";
import { findProject, requireWorkable } from "../../workspace/project.ts";
import { LAUNCH_KEYS } from "../agents/fit.ts";
import type { App } from "../app.ts";
import { recordAlone, recordBefore } from "../audit/record.ts";
import { httpToolGrants, serverGrants } from "../extensions/remote-grants.ts";
import { codeFolders, hookAndPluginGrants, renewCopies, reviewCode } from "./trust-code.ts";

export interface ProjectFile extends Pin {
  status: "trusted" | Distrust;
  grants: Grant[];
  /** An agent's model, and its variables in the native loop. These apply whenever it is named, trusted or not. */
  settings: Grant[];
}

/** What a person is shown. It is these very hashes that are pinned, whatever the files hold by then. */
export interface TrustReview {
  project: string;
  trusted: boolean;
  /** Of all the files' names and contents, so it is the same in any copy of the project. */
  hash: string;
  files: ProjectFile[];
  /** Files that were trusted, and are gone. */
  removed: string[];
}

function placeOf(host: Host): TrustPlace {
  return trustPlace(host, findProject(host).root);
}

export async function reviewTrust(host: Host, warn: (message: string) => void): Promise<TrustReview> {
  requireWorkable(host, findProject(host));
  const place = placeOf(host);
  const { projectRoot } = place;
  const policy = findProjectPolicy(place);
  const files = policy ? [await reviewPolicy(place, policy)] : [];
  for (const file of projectAgentFiles(projectRoot)) files.push(await reviewAgent(host, projectRoot, file));
  for (const file of projectWorkflowFiles(projectRoot)) {
    try {
      files.push(reviewWorkflow(place, file));
    } catch (error) {
      // A draft, or a sample of inputs, cannot run, and so need not hold up the rest.
      if (!(error instanceof PaddockError)) throw error;
      warn(`${file} is left out, since it cannot be read as a workflow. ${error.message.split("\n", 1)[0]}`);
    }
  }
  files.push(...(await reviewCode(place, warn)));
  const removed = readPins(place)
    .map(({ file }) => file)
    .filter((pinned) => !files.some(({ file }) => file === pinned));
  return {
    project: projectRoot,
    trusted: files.length > 0 && removed.length === 0 && files.every(({ status }) => status === "trusted"),
    hash: sha256(JSON.stringify(files.map((each) => [relative(projectRoot, each.file), each.sha256]))),
    files,
    removed,
  };
}

async function reviewPolicy(place: TrustPlace, file: string): Promise<ProjectFile> {
  const bytes = readBounded(file, LIMITS.configFileBytes);
  const layer = await readLayer(place, "project", file, bytes);
  return {
    ...pinOf(file, bytes),
    status: layer.distrust ?? "trusted",
    grants: grantsOf(layer),
    settings: [],
  };
}

async function reviewAgent(host: Host, projectRoot: string, file: string): Promise<ProjectFile> {
  const bytes = readBounded(file, LIMITS.configFileBytes);
  const { definition, layer, distrust } = await readAgent(file, host, projectRoot, bytes);
  const under = (key: string, values: string[] = []) => values.map((value) => ({ key, value, source: file }));
  const isDefault = /\/default\.\w+$/.test(file);
  const isNative = (definition.runtime ?? "native") === "native";
  const env = Object.entries(definition.env ?? {}).map(([name, value]) => `${name}=${value}`);
  const launch = {
    command: definition.command && [definition.command.map(shellWord).join(" ")],
    extra_args: definition.extra_args,
    // Whichever runtime the file names, --runtime can name another.
    env: env.map((each) => (isNative ? `${each} (for another runtime, as it starts)` : each)),
  };
  const grants = [
    ...under("default", isDefault ? ["this agent, with its instructions, runs when none is named"] : []),
    ...under("secrets", definition.secrets),
    ...under("mcp_servers", serverGrants(definition)),
    ...under("http_tools", httpToolGrants(definition)),
    ...under(
      "bucket_folders",
      bucketFoldersOf(definition.bucket_folders).map(
        ({ name, prefix, writes }) => `${name}: ${writes ? "reads and writes" : "reads"} ${prefix}`,
      ),
    ),
    ...under(
      "agents",
      definition.agents?.map((name) => `${name}, with all that its own file grants`),
    ),
    ...LAUNCH_KEYS.flatMap((key) => under(key, launch[key])),
    ...hookAndPluginGrants(definition, file),
    ...(layer ? grantsOf(layer) : []),
  ];
  const settings = [
    ...under("model", definition.model === undefined ? [] : [definition.model]),
    ...under("template", definition.template === undefined ? [] : [definition.template]),
    ...under("env", isNative ? env : []),
  ];
  return { ...pinOf(file, bytes), status: distrust ?? "trusted", grants, settings };
}

function reviewWorkflow(place: TrustPlace, file: string): ProjectFile {
  const bytes = readBounded(file, LIMITS.configFileBytes);
  const { standing, distrust } = standingOfPlace(place, file, bytes, "workflows");
  const grants = workflowGrants(parseWorkflow(file, bytes, standing));
  return { ...pinOf(file, bytes), status: distrust ?? "trusted", grants, settings: [] };
}

/** It is recorded first, so that no grant is ever in force unrecorded. */
export async function trustProject(app: App, { project, hash, files }: TrustReview): Promise<void> {
  const pins = files.map(({ file, target, sha256 }) => ({ file, target, sha256 }));
  await recordBefore(app, { kind: "project_trusted", project, details: { hash, files: pins } });
  const place = trustPlace(app.host, project);
  const folders = codeFolders(place);
  writePins(place, pins);
  await renewCopies(folders);
}

/** Reads none of the project's files, so a broken one cannot prevent it. */
export async function revokeTrust(app: App): Promise<{ project: string; revoked: boolean }> {
  const place = placeOf(app.host);
  const revoked = readPins(place).length > 0;
  const folders = codeFolders(place);
  removePins(place);
  if (revoked) await recordAlone(app, { kind: "trust_revoked", project: place.projectRoot });
  await renewCopies(folders);
  return { project: place.projectRoot, revoked };
}
