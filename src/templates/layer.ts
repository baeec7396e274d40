import { lstatSync } from "node:fs";
import { join } from "node:path";
import { PaddockError } from "../base/errors.ts";
import { ON_MACOS } from "../base/platform.ts";
import { shellWord } from "../base/wording.ts";
import type { Policy } from "../policy/policy.ts";
import { type Mount, readOnly } from "../sandbox/backend.ts";
import type { HostView } from "../sandbox/view/view.ts";
import type { TemplateFile } from "./schema.ts";
import type { Template } from "./template.ts";

/** Where a layer is, both while it is built and when it is used, since installed programs remember their place. */
export const LAYER_PLACE = "/template";

const PROGRAM_FOLDERS = ["bin", "node_modules/.bin", "venv/bin"].map((folder) => join(LAYER_PLACE, folder));

/** The shell commands of a build, in order. */
export function stepsOf({ packages: { npm = [], pip = [] } = {}, setup = [] }: TemplateFile): string[] {
  const install = (command: string, names: string[]) =>
    names.length === 0 ? [] : [`${command} ${names.map(shellWord).join(" ")}`];
  return [
    ...install(`npm install --prefix ${LAYER_PLACE} --no-audit --no-fund`, npm),
    ...install("python3 -m venv venv && venv/bin/pip install --disable-pip-version-check", pip),
    ...setup,
  ];
}

/** Building a Dockerfile is one more, and comes first. */
export function stepCount({ value, dockerfile }: Template): number {
  return stepsOf(value).length + (dockerfile ? 1 : 0);
}

/** Whether making its layer runs anything. */
export function needsBuild(template: Template): boolean {
  return stepCount(template) > 0;
}

export function withVariables(view: HostView, env: Record<string, string>): HostView {
  const PATH = [...PROGRAM_FOLDERS, view.env.PATH].join(":");
  return { ...view, env: { ...view.env, ...env, PATH } };
}

export function layerMounts(layer: string, isOnImage: boolean): Mount[] {
  const mounts = [readOnly(LAYER_PLACE, layer)];
  const packages = join(layer, "node_modules");
  // Never a link, which the set-up could have aimed at the host.
  if (!lstatSync(packages, { throwIfNoEntry: false })?.isDirectory()) return mounts;
  // Node looks in each folder above a file, for `import` too, which ignores NODE_PATH.
  const target = "/node_modules";
  if (isOnImage) return [...mounts, readOnly(target, packages)];
  return [...mounts, { kind: "link", target, pointsTo: join(LAYER_PLACE, "node_modules") }];
}

/** A template can lower a limit, and never raise one. */
export function withResources(policy: Policy, { value: file, placeOf }: Template): Policy {
  const resources = { ...policy.resources };
  for (const name of ["memory_mb", "processes"] as const) {
    const value = file.resources?.[name];
    if (value !== undefined && value < (resources[name]?.value ?? Number.POSITIVE_INFINITY)) {
      resources[name] = { value, source: placeOf(["resources", name]) };
    }
  }
  return { ...policy, resources };
}

export function requireMounting(name: string): void {
  if (!ON_MACOS) return;
  const message = `The template ${name} must be mounted at ${LAYER_PLACE}, and Seatbelt mounts nothing.`;
  throw new PaddockError("refused", message, "Do without it, or run Paddock in a Linux virtual machine.");
}
