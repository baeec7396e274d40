import { PaddockError } from "../../../base/errors.ts";
import { decideTool, denialText, isOffered, type JudgedCall, type Terms } from "../../../gate/decide.ts";
import type { FileRules } from "../../../policy/file-rules.ts";
import type { Policy } from "../../../policy/policy.ts";
import { BRANCH_TOOL, isProposalTool, PULL_REQUEST_TOOL } from "../../../policy/proposal-tools.ts";
import { judgedScript } from "../../../policy/shell/parts.ts";
import { noSuchTool, parseArguments } from "../../../tools/toolbox.ts";
import { TOOLS, toolNamed } from "../../../tools/tools.ts";
import type { Body } from "../../../workflows/definition/types.ts";
import { hasExpression } from "../../../workflows/definition/walk.ts";
import { standingRefusal } from "../../../workflows/interpreter/plan.ts";
import { rulesFor } from "../../../workspace/survey.ts";
import type { RunSetting } from "../context.ts";
import { RULE_REMEDY } from "../steps/call.ts";
import { checkArguments } from "../steps/proposal-request.ts";
import { admitScript } from "../steps/script-call.ts";
import type { Reached } from "./reach.ts";

const STEP_TOOLS = [...TOOLS, { name: BRANCH_TOOL }, { name: PULL_REQUEST_TOOL }];

/** Judges `run` and `tool` steps as the gate will, as far as they are written out. */
export class CallChecks {
  readonly #rules: FileRules;

  constructor(
    private readonly setting: RunSetting,
    private readonly policy: Policy,
  ) {
    const { app, project } = setting;
    this.#rules = rulesFor(project.root, app.host, project, policy);
  }

  /** Gives a note if the rules would ask. */
  async judge({ body, workflow }: Reached): Promise<string | undefined> {
    const refusal = standingRefusal(body, workflow)?.error;
    if (refusal) throw new PaddockError("refused", refusal.message, refusal.remedy);
    const terms = this.#termsOf(body);
    const call = body.tool ? callOf(body.tool, body.workspace) : await this.#admitScript(body);
    // The rules for commands can say nothing of one that is not known yet.
    if (call.name === "shell" && call.command === undefined && isOffered(terms, call)) return undefined;
    const ruling = decideTool(terms, call);
    if (ruling.verdict === "deny") throw new PaddockError("refused", denialText(ruling), RULE_REMEDY);
    if (ruling.verdict === "allow") return undefined;
    return `It will need an approval: ${ruling.reason} (${ruling.source}).`;
  }

  async #admitScript(body: Body): Promise<JudgedCall> {
    const { run: script = "", env = {}, secrets = [] } = body;
    const written = Object.entries(env).flatMap(([name, value]) =>
      typeof value === "string" && !hasExpression(value) ? [[name, value]] : [],
    );
    await admitScript(this.setting, { script, env: Object.fromEntries(written), secrets });
    return judgedScript({ script, env });
  }

  #termsOf({ workspace }: Body): Terms {
    const { project, sandbox } = this.setting;
    const mode = workspace === "read_only" ? "read_only" : "staged";
    const { root } = project;
    return {
      policy: this.policy,
      workspace: { path: root, cwd: root, mode, sandboxed: sandbox, rules: this.#rules },
    };
  }
}

function callOf(tool: NonNullable<Body["tool"]>, workspace: Body["workspace"]): JudgedCall {
  const { name, with: given = {} } = tool;
  if (!isProposalTool(name)) return knownPartOf(tool);
  if (workspace === "own") {
    throw new PaddockError("usage", `${name} takes the changes of the whole run.`, "Leave workspace out.");
  }
  if (typeof given !== "string") checkArguments(name, given, (field) => hasExpression(given[field] ?? null));
  return { name, effect: "acts" };
}

function knownPartOf({ name, with: given = {} }: NonNullable<Body["tool"]>): JudgedCall {
  const tool = toolNamed(name);
  if (!tool) throw new PaddockError("usage", noSuchTool(name, STEP_TOOLS), "Name one of the native tools.");
  const unknown = { name, effect: tool.effect };
  if (typeof given === "string") return unknown;
  const parsed = parseArguments(tool, JSON.stringify(given));
  if (!parsed.success) {
    if (parsed.fields?.every((field) => hasExpression(given[String(field)] ?? null))) return unknown;
    throw new PaddockError("usage", parsed.problem.replace(/ Correct them.*$/, ""), "Correct tool.with.");
  }
  const { summary, path, command, destination } = tool.describe(parsed.input);
  const isKnown = !hasExpression(summary);
  return {
    ...unknown,
    path: hasExpression(path ?? "") ? undefined : path,
    ...(isKnown && { command, destination }),
  };
}
