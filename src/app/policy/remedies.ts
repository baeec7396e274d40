import { isIP } from "node:net";
import { join, resolve } from "node:path";
import { beneath } from "../../base/paths.ts";
import { HOW_TO_TRUST } from "../../base/trust-remedy.ts";
import { decideTool, type JudgedCall } from "../../gate/decide.ts";
import { capOf } from "../../policy/grants.ts";
import { decideModel } from "../../policy/model-rules.ts";
import {
  type Destination,
  decideAddress,
  decideHost,
  formatDestination,
} from "../../policy/network/rules.ts";
import { BUILT_IN, combineLayers, type Layer, type Policy, type Ruling } from "../../policy/policy.ts";
import { partsOf } from "../../policy/shell/parts.ts";
import { ruleFor } from "../../policy/shell/pattern.ts";
import { findings } from "../../policy/tool-rules.ts";
import type { Situation } from "./situation.ts";

export interface Addition {
  layer: Layer;
  section: "tools" | "network" | "files" | "models";
  list: "allow" | "reveal";
  value: string;
}

/** What no added rule can lift. */
export interface Obstacle {
  reason: string;
  source: string;
  advice: string;
}

export type Remedy = Addition | Obstacle;

const REMOVE = "No added rule can lift this. Remove or narrow that rule.";

function obstacle(ruling: Ruling, advice = REMOVE): Obstacle[] {
  return ruling.verdict === "allow" ? [] : [{ reason: ruling.reason, source: ruling.source, advice }];
}

/** Where a grant belongs: the administrator's list if it caps that one, else the nearest file that there is. */
function grantingLayer(
  { host, policy: { layers } }: Situation,
  section: Addition["section"],
  list: string,
): Layer {
  const file = join(host.home, "policy.yaml");
  return (
    capOf(layers, section, list) ??
    layers.find(({ kind }) => kind === "project") ??
    layers.find(({ kind }) => kind === "user") ?? {
      kind: "user",
      file,
      rules: {},
      standing: true,
      placeOf: () => file,
    }
  );
}

export function forCall(situation: Situation, call: JudgedCall): Remedy[] {
  const { policy, terms } = situation;
  // With no tool rules, host or path, what is left is the mode and the agent's own list.
  const ofKind = decideTool(
    { ...terms, policy: combineLayers([]) },
    { name: call.name, effect: call.effect },
  );
  return [
    ...obstacle(ofKind, "Run it with another mode or agent, or change the agent file."),
    ...forToolRules(policy, call),
    ...(ofKind.verdict === "allow" ? forPath(situation, call) : []),
    ...(call.destination ? forHost(situation, call.destination) : []),
  ];
}

function forToolRules(policy: Policy, { name, command }: JudgedCall): Remedy[] {
  const parts = command === undefined ? [] : partsOf(command);
  return findings(policy, name, parts).flatMap(({ layer, part, ruling, rule }): Remedy[] => {
    if (ruling.verdict === "allow" || rule !== undefined) return obstacle(ruling);
    if (name === "shell" && (!part || part.isUnknown)) {
      return obstacle(
        ruling,
        "What it would run is not known, so only a rule for all of shell could allow it.",
      );
    }
    return [{ layer, section: "tools", list: "allow", value: part ? ruleFor(part) : name }];
  });
}

function forPath(situation: Situation, call: JudgedCall): Remedy[] {
  const { terms } = situation;
  const { name, effect, path } = call;
  const ruling = decideTool({ ...terms, policy: combineLayers([]) }, { name, effect, path });
  if (ruling.verdict === "allow") return [];
  const inProject = beneath(terms.workspace.path, resolve(terms.workspace.cwd, path ?? "")) ?? "";
  const { kind } = terms.workspace.rules.ofFile(inProject) ?? {};
  if (kind === "governing") return obstacle(ruling, "Stage the run, and apply that file with --accept.");
  if (ruling.source !== BUILT_IN) return obstacle(ruling);
  // Each character that a pattern would read as a wildcard is put in brackets.
  const value = `./${inProject.replace(/[*?[{]/g, "[$&]")}`;
  return [{ layer: grantingLayer(situation, "files", "reveal"), section: "files", list: "reveal", value }];
}

/** Tries each remedy on the network's own rules. `refusal` may name an address that the host led to. */
export function forHost(situation: Situation, destination: Destination, refusal = ""): Remedy[] {
  const { layers } = situation.policy;
  const address = refusal.split(/[\s,()[\]]+/).find((word) => isIP(word));
  const judge = (trial: readonly Layer[]) => {
    const policy = combineLayers(trial);
    const ruling = decideHost(policy, destination);
    return ruling.verdict === "allow" && address ? decideAddress(policy, destination, address) : ruling;
  };
  const now = judge(layers);
  if (now.verdict === "allow") return [];
  const trusted = layers.map((layer) =>
    layer.distrust === "unpinnable" ? layer : { ...layer, standing: true },
  );
  if (judge(trusted).verdict === "allow")
    return obstacle(now, `The project's files allow it. To trust them, ${HOW_TO_TRUST}.`);

  const value = formatDestination(destination);
  const layer = grantingLayer(situation, "network", "allow");
  const network = { ...layer.rules.network, allow: [...(layer.rules.network?.allow ?? []), value] };
  const edited = { ...layer, standing: true, rules: { ...layer.rules, network } };
  const after = judge(
    layers.includes(layer) ? layers.map((each) => (each === layer ? edited : each)) : [...layers, edited],
  );
  if (after.verdict === "allow") return [{ layer, section: "network", list: "allow", value }];
  return obstacle(
    after,
    after.source === BUILT_IN ? "Only a rule that names the address can allow it." : REMOVE,
  );
}

export function forModel({ policy }: Situation, name: string): Remedy[] {
  return policy.layers.flatMap((layer): Remedy[] => {
    const { allow, deny } = layer.rules.models ?? {};
    const under = (models: Layer["rules"]["models"]) =>
      decideModel(combineLayers([{ ...layer, rules: { models } }]), [name]);
    const isListed = under({ allow }).verdict === "allow";
    const addition: Addition = { layer, section: "models", list: "allow", value: name };
    return [...obstacle(under({ deny })), ...(isListed ? [] : [addition])];
  });
}
