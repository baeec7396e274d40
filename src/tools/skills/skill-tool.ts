import * as z from "zod";
import { LIMITS } from "../../base/limits.ts";
import { count, suggest } from "../../base/wording.ts";
import { argument, defineTool, done, type Tool, ToolError } from "../tool.ts";
import { withFittedDescriptions } from "./descriptions.ts";
import { SKILL_FILE, type Skill } from "./skill.ts";

export interface OfferedSkill extends Omit<Skill, "files"> {
  /** As the agent sees it. */
  folder: string;
  paths: string[];
}

export function skillTool(skills: readonly OfferedSkill[]): Tool {
  return defineTool({
    name: "skill",
    effect: "reads",
    description: "Load a skill: its instructions, and the list of its other files.",
    schema: z.strictObject({ name: argument(LIMITS.skillNameCharacters) }),
    describe: ({ name }) => ({ summary: name }),

    async run({ name }) {
      const skill = skills.find((each) => each.name === name);
      if (skill) return done(contentOf(skill), count(skill.body.split("\n").length, "line"));
      const listed = skills.filter(({ isOnRequest }) => !isOnRequest).map((each) => each.name);
      throw new ToolError(`There is no skill named "${name}". ${suggest(name, listed)}`);
    },
  });
}

function contentOf({ name, folder, body, paths }: OfferedSkill): string {
  const others = paths.filter((path) => path !== SKILL_FILE);
  const shown = others.slice(0, LIMITS.shownSkillFiles).map((path) => `${folder}/${path}`);
  if (others.length > shown.length) shown.push(`and ${others.length - shown.length} more`);
  const files =
    others.length === 0 ? [] : [`Its other files, to read or run as needed:\n${shown.join("\n")}`];
  const heading = `The skill ${name} is in ${folder}, read-only. Relative paths in it start there.`;
  const text = body.replaceAll(`\${CLAUDE_SKILL_DIR}`, folder);
  return [heading, text, ...files].join("\n\n");
}

export function skillsBriefing(skills: readonly OfferedSkill[]): string | undefined {
  if (skills.length === 0) return undefined;
  const lines = withFittedDescriptions(skills).map(({ name, description }) => `- ${name}: ${description}`);
  const advice =
    "When a task fits one of these, load it with the skill tool before you begin, and follow it.";
  return ["# Skills", advice, ...lines].join("\n");
}
