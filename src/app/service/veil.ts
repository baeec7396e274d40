import { isAbsolute, relative } from "node:path";
import { LOCAL_TENANT } from "../../access/tenants.ts";
import type { Agent } from "../../agents/agent.ts";
import { PaddockError, withRemedy } from "../../base/errors.ts";
import { Problem } from "../../base/problem.ts";
import type { EffectiveRule } from "../../policy/effective.ts";
import { settingOf } from "../../policy/grants.ts";
import { namesHostPath } from "../../policy/path-matcher.ts";
import type { Layer, Policy } from "../../policy/policy.ts";
import type { Project } from "../../workspace/project.ts";

const HOST_PATH = "a path of the host";

/** Words a policy for a key, which may know each rule that binds it, and not where things lie on the host. */
export class Veil {
  readonly #hostPaths: string[] = [];
  /** The longest first, since one may begin with another. */
  readonly #wordings: Array<[string, string]> = [];

  constructor({ layers }: Policy, project: Project, agent?: Agent) {
    if (project.tenant === LOCAL_TENANT) return;
    this.#hostPaths = layers.flatMap(hostPathsOf);
    for (const path of this.#hostPaths) this.#wordings.push([`"${path}"`, HOST_PATH]);
    for (const { kind, file } of layers) {
      if (kind === "administrator") this.#wordings.push([file, "the administrator's policy"]);
      if (kind === "user") this.#wordings.push([file, "the operator's policy"]);
      if (kind === "project") this.#wordings.push([file, relative(project.root, file)]);
    }
    if (agent?.file) this.#wordings.push([agent.file, `the file of agent ${agent.name}`]);
    this.#wordings.push([project.root, "the workspace"]);
    this.#wordings.sort(([a], [b]) => b.length - a.length);
  }

  text(text: string): string {
    if (this.#hostPaths.includes(text)) return HOST_PATH;
    return this.#wordings.reduce((worded, [from, to]) => worded.replaceAll(from, () => to), text);
  }

  /** A copy, with these of its fields worded. */
  fields<Item extends Partial<Record<Name, string>>, Name extends string>(
    item: Item,
    ...names: Name[]
  ): Item {
    const worded = names.flatMap((name) => {
      const text = item[name];
      return text === undefined ? [] : [[name, this.text(text)]];
    });
    return { ...item, ...Object.fromEntries(worded) };
  }

  rule({ key, value, source }: EffectiveRule) {
    const isHidden = /^(files|audit)\./.test(key) && this.#hostPaths.some((path) => path === value);
    return { key, value: isHidden ? null : value, source: this.text(source) };
  }
}

const ABSOLUTE_PATH = /(?:^|[\s"'`(])\/[^\s/]/;

/** With no policy to say which paths are the host's, a failure that names any is for the operator alone. */
export function veiledFailure(thrown: unknown, { tenant, root }: Project, warn: (text: string) => void) {
  if (tenant === LOCAL_TENANT || thrown instanceof Problem || !(thrown instanceof PaddockError))
    return thrown;
  const fromRoot = (text: string) => text.replaceAll(`${root}/`, "");
  const worded = new PaddockError(thrown.kind, fromRoot(thrown.message), fromRoot(thrown.remedy));
  if (!ABSOLUTE_PATH.test(withRemedy(worded))) return worded;
  warn(withRemedy(thrown));
  return new Problem(
    "unavailable",
    "The rules cannot be read.",
    "The operator can see why in the server's log.",
  );
}

/** A layer that is kept in the store can have none. */
function hostPathsOf(layer: Layer): string[] {
  if (!isAbsolute(layer.file) && !layer.shared) return [];
  const { files, audit } = layer.rules;
  const patterns = ["deny", "read_only", "reveal"].flatMap(
    (key) => (settingOf(layer, "files", key) ?? []) as string[],
  );
  return [
    ...patterns.filter(namesHostPath),
    ...(files?.mount ?? []),
    ...(audit?.anchor ? [audit.anchor] : []),
  ];
}
