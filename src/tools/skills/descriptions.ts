import { LIMITS } from "../../base/limits.ts";
import { clipEnd } from "../../base/wording.ts";

/** For a system prompt. Where the descriptions do not all fit, each gets an equal share. */
export function withFittedDescriptions<Skill extends { description: string }>(
  skills: readonly Skill[],
): readonly Skill[] {
  const total = skills.reduce((sum, { description }) => sum + description.length, 0);
  if (total <= LIMITS.skillBriefingCharacters) return skills;
  const share = Math.floor(LIMITS.skillBriefingCharacters / skills.length);
  return skills.map((skill) => ({ ...skill, description: clipEnd(skill.description, share) }));
}
