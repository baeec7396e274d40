// What `policy check` and `policy explain` say of `network.credentials`.
import { reachOf } from "../../policy/network/credentials.ts";
import { covers, destinationOfRule, GIT_FETCH_TYPE, isFor } from "../../policy/network/requests.ts";
import { decideHost } from "../../policy/network/rules.ts";
import type { Policy } from "../../policy/policy.ts";
import type { Question } from "./question.ts";
import type { Situation } from "./situation.ts";

export function idleCredentials(policy: Policy): string[] {
  return policy.credentials.flatMap((rule) => {
    const ruling = decideHost(policy, destinationOfRule(rule));
    if (ruling.verdict !== "deny") return [];
    const subject = `The credential for ${rule.fields.host} (${rule.source})`;
    return [`${subject} is never sent, since ${ruling.reason} (${ruling.source}).`];
  });
}

export function credentialNotes({ policy, terms }: Situation, question: Question): string[] {
  if (question.kind === "model" || question.kind === "runtime") return [];
  const { destination } = question.kind === "tool" ? question.call : question;
  if (!destination || decideHost(policy, destination).verdict === "deny") return [];
  const rules = policy.credentials.filter((rule) => isFor(rule, destination));
  if (rules.length === 0) return [];
  if (question.kind === "tool") return ["It gets no credential. Only a command in the sandbox does."];
  if (!question.request) return rules.map(({ value, source }) => `${value} (${source}).`);

  const request = { ...question.request, destination, contentType: GIT_FETCH_TYPE };
  const onlyReads = terms.workspace.mode === "read_only";
  const chosen = rules.find((rule) => covers(rule, request, onlyReads));
  if (chosen) return [`${request.method} gets ${chosen.fields.secret} (${chosen.source}).`];
  const mode = onlyReads ? ", and this agent only reads" : "";
  return rules.map(
    ({ fields, source }) =>
      `${request.method} goes without ${fields.secret}, which is for ${reachOf(fields)}${mode} (${source}).`,
  );
}
