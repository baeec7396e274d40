import { basename, dirname, join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import * as z from "zod";
import type { SourceDocument } from "../../base/config/document.ts";
import { requireExactNumbers } from "../../base/config/exact-numbers.ts";
import {
  configFiles,
  configNames,
  configStem,
  findConfigFile,
  isConfigPath,
} from "../../base/config/optional-file.ts";
import { parseConfigFile } from "../../base/config/read.ts";
import { readBounded } from "../../base/config/source-text.ts";
import { PaddockError } from "../../base/errors.ts";
import { type Host, userPath } from "../../base/host.ts";
import { LIMITS } from "../../base/limits.ts";
import { isWithin, resolveLinks } from "../../base/paths.ts";
import { suggest } from "../../base/wording.ts";
import { isManaged, standingOfPlace } from "../../policy/load.ts";
import { type TrustPlace, trustPlace } from "../../policy/trust.ts";
import { managedWorkspaces } from "../../store/project-names.ts";
import { Meter } from "../expressions/meter.ts";
import { checkBodies } from "./checks/bodies.ts";
import { type FindWorkflow, gatherChildren } from "./checks/children.ts";
import { checkExpressions } from "./checks/expressions.ts";
import { checkInputs } from "./checks/given-inputs.ts";
import { checkNeeds } from "./checks/needs.ts";
import { findExcess } from "./excess.ts";
import { linesOf } from "./lines.ts";
import { Problems } from "./problems.ts";
import { workflowSchema } from "./schema.ts";
import { type Bundle, type Workflow, workflowsOf } from "./types.ts";
import { bodiesOf } from "./walk.ts";

const fileSchema = z
  .unknown()
  .superRefine((value, context) => {
    const excess = findExcess(value);
    if (excess) context.addIssue({ code: "custom", message: excess.message, path: [...excess.path] });
  })
  .pipe(workflowSchema);

/** Finds a workflow by path, or by name in the project's `.paddock/workflows/`, and checks it. */
export async function loadBundle(host: Host, projectRoot: string, nameOrPath: string): Promise<Bundle> {
  const place = trustPlace(host, projectRoot);
  if (isManaged(place)) throw fromWorkspace(projectRoot);
  const folder = projectWorkflows(projectRoot);
  const file = isConfigPath(nameOrPath)
    ? userPath(host, nameOrPath)
    : findConfigFile(join(folder, nameOrPath));
  if (!file) {
    throw new PaddockError(
      "usage",
      `There is no workflow named "${nameOrPath}" in ${folder}.`,
      suggest(nameOrPath, configNames(folder)),
    );
  }
  return bundleOf(readWorkflow(place, file), async (name) => {
    const found = findConfigFile(join(dirname(file), name)) ?? findConfigFile(join(folder, name));
    return found === undefined ? undefined : readWorkflow(place, found);
  });
}

function fromWorkspace(path: string): PaddockError {
  return new PaddockError(
    "refused",
    `${path} is in a server's workspace, from which no workflow is read.`,
    "Store the workflow through the server's API, or copy it to a project of your own.",
  );
}

export function projectWorkflows(projectRoot: string): string {
  return join(projectRoot, ".paddock/workflows");
}

export function projectWorkflowFiles(projectRoot: string): string[] {
  return configFiles(projectWorkflows(projectRoot));
}

/** Its standing is judged on the very bytes that are parsed. */
function readWorkflow(place: TrustPlace, file: string): Workflow {
  // In the home a file would pass for the user's own, but those in a server's workspace are a client's.
  const workspaces = resolveLinks(managedWorkspaces(place.home));
  const paths = [file, resolveLinks(dirname(file)), resolveLinks(file)];
  if (paths.some((path) => isWithin(workspaces, path))) throw fromWorkspace(file);
  const bytes = readBounded(file, LIMITS.configFileBytes);
  return parseWorkflow(file, bytes, standingOfPlace(place, file, bytes, "workflows").standing);
}

/** Checks only the shape of each key. Nothing may run that has not been through `bundleOf`. */
export function parseWorkflow(file: string, bytes: Buffer, standing: boolean): Workflow {
  const { value: definition, document } = parseConfigFile(file, bytes, fileSchema, LIMITS.workflowProblems);
  const name = definition.name ?? configStem(basename(file)) ?? basename(file);
  const workflow = { name, file, standing, definition, lines: {} };
  document.requireWholeExpressions();
  keepSpellings(workflow, document);
  requireExactNumbers(definition, document);
  return { ...workflow, lines: linesOf(workflow, document) };
}

/** A variable is text in the end, as is an input of that type, so `PYTHON: 3.10` must not become 3.1. */
function keepSpellings(workflow: Workflow, document: SourceDocument): void {
  for (const [name, input] of Object.entries(workflow.definition.inputs ?? {})) {
    if (input.type !== "string") continue;
    const spelling = (...keys: PropertyKey[]) => document.spellingOfNumber(["inputs", name, ...keys]);
    if (typeof input.default === "number") input.default = spelling("default");
    input.enum &&= input.enum.map((choice, index) => spelling("enum", index) ?? choice);
  }
  for (const { body, at } of bodiesOf(workflow)) {
    const { env = {} } = body;
    for (const [name, value] of Object.entries(env)) {
      env[name] = document.spellingOfNumber([...at.split("."), "env", name]) ?? value;
    }
  }
}

/** Gathers the workflows that `root` can reach, and checks them all. */
export async function bundleOf(root: Workflow, find: FindWorkflow): Promise<Bundle> {
  const problems = new Problems();
  const children = await gatherChildren(root, find, problems);
  const meter = new Meter();
  for (const workflow of workflowsOf({ root, children })) {
    // A hundred large files would hold a server for too long.
    if (workflow !== root) await nextTurn();
    const report = problems.in(workflow);
    checkInputs(workflow, report);
    checkBodies(workflow, report);
    checkExpressions(workflow, checkNeeds(workflow.definition.steps, report), children, { report, meter });
  }
  problems.throwIfAny();
  return sharingStanding({ root, children });
}

/** They share inputs, outputs and a workspace, so one that is not trusted could steer another's secrets. */
function sharingStanding({ root, children }: Bundle): Bundle {
  const standing = workflowsOf({ root, children }).every((workflow) => workflow.standing);
  const entries = Object.entries(children).map(([name, child]) => [name, { ...child, standing }]);
  return { root: { ...root, standing }, children: Object.fromEntries(entries) };
}
