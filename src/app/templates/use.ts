import { join, relative } from "node:path";
import { PaddockError } from "../../base/errors.ts";
import { isWithin } from "../../base/paths.ts";
import type { Policy } from "../../policy/policy.ts";
import type { HostView } from "../../sandbox/view/view.ts";
import {
  LAYER_PLACE,
  layerMounts,
  needsBuild,
  requireMounting,
  withResources,
  withVariables,
} from "../../templates/layer.ts";
import type { Project } from "../../workspace/project.ts";
import { rulesFor } from "../../workspace/survey.ts";
import type { App } from "../app.ts";
import { scriptVariables } from "../secrets/variables.ts";
import { findTemplate, type LoadedTemplate, loadTemplate } from "./find.ts";
import { imageOf } from "./images.ts";
import { isBuilt, makeLayer } from "./layers.ts";
import { sharedTemplates } from "./load-shared.ts";

/** What a template changes about a turn. */
export interface TemplateInUse {
  name: string;
  hash: string;
  image: string | undefined;
  /** Where its servers listen. None is published unless the turn asks. */
  ports: readonly number[];
  /** The turn's, with the template's limits where they are lower. */
  policy: Policy;
  addTo(view: HostView): HostView;
}

export async function useTemplate(
  app: App,
  project: Project,
  name: string,
  { policy, sandbox }: { policy: Policy; sandbox: boolean },
): Promise<TemplateInUse> {
  if (!sandbox) {
    throw new PaddockError("usage", `The template ${name} needs a sandbox.`, "Run without --no-sandbox.");
  }
  requireMounting(name);
  if (isWithin(LAYER_PLACE, project.root)) {
    throw new PaddockError("usage", `The project is in ${LAYER_PLACE}, where a template goes.`, "Move it.");
  }
  const shared = await sharedTemplates(app);
  await shared?.update(name);
  const template = await loadTemplate(app.host, findTemplate(app.host, project, name));
  requireNothingDenied(app, project, template, policy);
  const env = await scriptVariables(app, template.value.env ?? {}, []);
  await shared?.updateLayer(template);
  await requireBuilt(app, template);
  const image = imageOf(template);
  return {
    name,
    hash: template.hash,
    image,
    ports: template.value.ports ?? [],
    policy: withResources(policy, template),
    addTo(view) {
      const mounts = [...view.mounts, ...layerMounts(template.layer, image !== undefined)];
      return withVariables({ ...view, mounts }, env);
    },
  };
}

/** Set-up commands run only when a person asks for the build. A template with none is merely copied. */
async function requireBuilt({ host }: App, template: LoadedTemplate): Promise<void> {
  if (isBuilt(template)) return;
  if (!needsBuild(template)) return makeLayer(host, template);
  const message = `The template ${template.name} has not been built as it now is.`;
  throw new PaddockError("refused", message, `Run \`paddock template build ${template.name}\`.`);
}

/** An agent's or a flag's rule may hide more than the build knew of, and a mask would miss the set-up's copies. */
function requireNothingDenied({ host }: App, project: Project, template: LoadedTemplate, policy: Policy) {
  if (!template.pinned) return;
  const rules = rulesFor(project.root, host, project, policy);
  for (const entry of template.entries.filter(({ kind }) => kind !== "folder")) {
    const path = relative(project.root, join(template.path, entry.path));
    const protection = rules.ofFile(path);
    if (protection?.kind !== "denied") continue;
    const message = `The template ${template.name} holds ${path}, which ${protection.rule.source} denies.`;
    throw new PaddockError("refused", message, "Take the file out of the template, or run without it.");
  }
}
