// The commands that read a definition, and run nothing.
import { withApp } from "../../app/app.ts";
import { problemsOf } from "../../app/workflows/checks/check.ts";
import { localSetting } from "../../app/workflows/local.ts";
import { findRun } from "../../app/workflows/runs.ts";
import { isConfigPath } from "../../base/config/optional-file.ts";
import { count } from "../../base/wording.ts";
import { loadBundle } from "../../workflows/definition/load.ts";
import { mermaidOf } from "../../workflows/definition/mermaid.ts";
import { readBundle } from "../../workflows/embedded/records.ts";
import { findProject } from "../../workspace/project.ts";
import type { CommandContext } from "../context.ts";
import { EXIT_CODES } from "../exit-codes.ts";
import { named, styled } from "../terminal.ts";

interface Flags {
  json?: boolean;
}

export function validate(
  context: CommandContext,
  file: string,
  flags: Flags & { policy?: string[]; sandbox: boolean },
) {
  const { out } = context.terminal;
  return withApp(context.host, context.warn, async (app) => {
    const setting = await localSetting(app, file, {
      policyFiles: flags.policy ?? [],
      sandbox: flags.sandbox,
    });
    const findings = await problemsOf(setting);
    const { name, file: path, definition } = setting.bundle.root;
    const { problems, notes } = app.redactor.value({
      problems: findings.problems.map(({ place, error: { message, remedy } }) => ({
        place,
        message,
        remedy,
      })),
      notes: findings.notes,
    });
    if (flags.json) out.json({ ok: problems.length === 0, workflow: name, file: path, problems, notes });
    else {
      for (const { place, message } of notes)
        out.line(styled("yellow", "note: "), named(`${place}: ${message}`));
      for (const { place, message, remedy } of problems) {
        context.terminal.problem({
          message: message.includes(place) ? message : `${place}: ${message}`,
          remedy,
        });
      }
      const steps = count(definition.steps.length, "step");
      if (problems.length === 0) out.line(styled("green", "✓ "), named(`${name} is valid, with ${steps}.`));
    }
    if (problems.length === 0) return 0;
    return EXIT_CODES[findings.problems.some(({ error }) => error.kind === "usage") ? "usage" : "refused"];
  });
}

/** A run's id gives the definition that the run keeps. A workflow of that name comes first. */
export function graph({ host, warn, terminal }: CommandContext, target: string, flags: Flags) {
  return withApp(host, warn, async (app) => {
    const bundle = await loadBundle(host, findProject(host).root, target).catch(async (error) => {
      const run = !isConfigPath(target) && (await findRun(app, target).catch(() => undefined));
      if (!run) throw error;
      return readBundle(app.store, run.id);
    });
    const mermaid = app.redactor.text(mermaidOf(bundle));
    if (flags.json) terminal.out.json({ workflow: bundle.root.name, mermaid });
    else terminal.out.line(mermaid.trimEnd());
    return 0;
  });
}
