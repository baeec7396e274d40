import { resolve } from "node:path";
import type { Host } from "../../base/host.ts";
import { beneath } from "../../base/paths.ts";
import { decideTool, type JudgedCall } from "../../gate/decide.ts";
import { modelNames, teamProviderOf } from "../../models/names.ts";
import { resolveModel } from "../../models/resolve.ts";
import { effectiveRules } from "../../policy/effective.ts";
import { decideModel } from "../../policy/model-rules.ts";
import { decideHost } from "../../policy/network/rules.ts";
import type { Policy, Ruling } from "../../policy/policy.ts";
import { partsOf } from "../../policy/shell/parts.ts";
import { GAP } from "../../policy/shell/word.ts";
import { findings, strictest } from "../../policy/tool-rules.ts";
import { findProject } from "../../workspace/project.ts";
import { judgeRuntime, reachOf } from "../agents/runtime-rules.ts";
import { loadConfig } from "../config.ts";
import { asDeclared, unlisted } from "../extensions/remote-grants.ts";
import { credentialNotes } from "./credentials.ts";
import { providerNames } from "./providers.ts";
import { type Question, questionOf } from "./question.ts";
import { type Situation, type SituationOptions, situationOf } from "./situation.ts";

/** A ruling, with the text of the rule at its source where there is one. */
export type Cited = Ruling & { rule?: string };

export type Explanation = Cited & {
  action: string;
  /** Of a shell command. */
  parts: Array<Cited & { part: string }>;
  notes: string[];
};

export async function explainAction(
  host: Host,
  words: readonly string[],
  options: SituationOptions,
): Promise<Explanation> {
  const question = questionOf(words);
  return explainIn(await situationOf({ host }, findProject(host), options), question);
}

/** Asks the very functions that a run asks, so the two cannot differ. */
export async function explainIn(situation: Situation, question: Question): Promise<Explanation> {
  const { host, policy, terms } = situation;
  if (question.kind === "tool")
    question.call = asDeclared(question.call, policy, situation.agent?.definition);
  const answer = (ruling: Ruling, notes: string[] = []): Explanation => ({
    action: question.text,
    ...ruling,
    rule: ruleAt(policy, ruling, question),
    parts: [],
    notes: [
      ...notes,
      ...credentialNotes(situation, question),
      ...reachNotes(situation, question),
      ...policy.ignoredGrants,
    ],
  });
  switch (question.kind) {
    case "runtime":
      return answer(judgeRuntime(policy, question.name, situation.agent));
    case "network":
      return answer(decideHost(policy, question.destination));
    case "model": {
      const config = await loadConfig(host);
      const names = modelNames(question.name, config, host);
      const ruling = decideModel(policy, names);
      const resolved = names.at(-1) ?? "";
      const isKnown = providerNames(config).includes(/^([^/]+)\/./.exec(resolved)?.[1] ?? "");
      // It throws what a run would. A known provider is not opened, since that needs its key.
      if (ruling.verdict === "allow" && !isKnown) await resolveModel(question.name, config, host);
      const notes = names.length > 1 ? [`It resolves as ${names.join(" -> ")}.`] : [];
      const server = teamProviderOf(names, config);
      if (server) notes.push(`The server "${server}" may resolve it further, and has rules of its own.`);
      return answer(ruling, notes);
    }
    case "tool": {
      const { call } = question;
      const ruling = unlisted(call, situation.agent?.definition) ?? decideTool(terms, call);
      const parts = explainParts(policy, call);
      const whole = answer(ruling, pathNotes(situation, call));
      const deciding = parts.find(
        ({ verdict, source }) => verdict === ruling.verdict && source === ruling.source,
      );
      return { ...whole, rule: deciding?.rule ?? whole.rule, parts };
    }
  }
}

function explainParts(policy: Policy, { name, command }: JudgedCall): Explanation["parts"] {
  return (command === undefined ? [] : partsOf(command)).map((part) => {
    const found = findings(policy, name, [part]).filter((finding) => finding.part);
    const ruling = strictest(found);
    const rule = found.find((finding) => finding.ruling === ruling)?.rule;
    return { part: part.text.replaceAll(GAP, "…") || `(${part.label})`, ...ruling, rule };
  });
}

/** A line may hold several rules. Where the ruling does not say which decided, all of them are given. */
function ruleAt(policy: Policy, ruling: Ruling, question: Question): string | undefined {
  const quoted = ruling.verdict === "allow" ? undefined : /the rule "(.*)"$/s.exec(ruling.reason)?.[1];
  if (quoted !== undefined) return quoted;
  const sections = {
    tool: /^(tools|network)\./,
    network: /^network\./,
    model: /^models\./,
    runtime: /^runtimes\./,
  };
  const onLine = effectiveRules(policy).filter(
    ({ key, source }) => source === ruling.source && sections[question.kind].test(key),
  );
  const inList = onLine.filter(({ key }) => key.endsWith(`.${ruling.verdict}`));
  if (inList.length > 0) return inList.map(({ value }) => [value].flat().join(", ")).join(", ");
  return onLine.some(({ key }) => key === "tools.default") ? `default: ${ruling.verdict}` : undefined;
}

function reachNotes({ agent }: Situation, { kind }: Question): string[] {
  const runtime = agent?.definition.runtime ?? "native";
  const { tools, models } = reachOf(runtime);
  const isUnseen = (kind === "tool" && !tools) || (kind === "model" && !models);
  return isUnseen ? [`This agent's runtime, ${runtime}, shows Paddock no ${kind} call to judge.`] : [];
}

function pathNotes({ terms: { workspace } }: Situation, call: JudgedCall): string[] {
  if (call.path === undefined) return [];
  const place = resolve(workspace.cwd, call.path);
  const path = beneath(workspace.path, place);
  if (path === undefined && place !== workspace.path) {
    return [
      "That path is outside the project. The sandbox shows only system folders, toolchains and files.mount there.",
    ];
  }
  const isHeld = call.effect === "edits" && workspace.rules.ofFile(path ?? "")?.kind === "governing";
  return isHeld ? ["That is a governing file: a change to it is applied only with --accept."] : [];
}
