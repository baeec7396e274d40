import type { Terms } from "../gate/decide.ts";
import { withFittedDescriptions } from "../tools/skills/descriptions.ts";
import type { ProjectInstructions } from "./project-instructions.ts";

// What every agent is told, whichever runtime it is.

const SANDBOX = `You are in a sandbox. Secret files such as .env, and whatever else the user's policy names, are hidden or read-only. That is deliberate: do not look for a way round a denial or recreate a hidden file. Do what can be done without it, and report what you needed.`;

const MODES = {
  staged: `Your changes are staged: the user reviews them as a diff and takes all, some or none. Changes to .git and to files that git ignores never reach the user. To rename a folder use mv; git mv may fail here.`,
  in_place: `You are changing the user's real files, with no review and no undo. Take care with anything that deletes or overwrites.`,
  read_only: `This turn is read-only: the project cannot be changed. Investigate, then answer. If the task calls for changes, give a plan that someone could follow without redoing your research: the files and functions to change and how, in order, the risks, and how to verify the result.`,
};

/** `network` has a line for each fact about what can be reached. */
export function describeConfines(workspace: Terms["workspace"], network: readonly string[]): string[] {
  return [...(workspace.sandboxed ? [SANDBOX] : []), ...network, MODES[workspace.mode]];
}

export function projectSections(found: readonly ProjectInstructions[]): string[] {
  return found.map(
    ({ path, text }) =>
      `# The project's instructions, from ${path}\nFollow these, unless the user's task says otherwise.\n\n${text}`,
  );
}

export interface SkillFolder {
  description: string;
  folder: string;
}

/** For an agent that cannot be given the skill tool. */
export function skillFileSections(skills: readonly SkillFolder[]): string[] {
  if (skills.length === 0) return [];
  const lines = withFittedDescriptions(skills).map(
    ({ description, folder }) => `- ${folder}/SKILL.md: ${description}`,
  );
  return [
    [
      "# Skills",
      "When a task fits one of these, read its file before you begin, and follow it.",
      ...lines,
    ].join("\n"),
  ];
}

export function agentSections(instructions: string | undefined): string[] {
  return instructions ? [`# Your instructions for this job\n${instructions}`] : [];
}
