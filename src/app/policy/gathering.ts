import { policySchema } from "../../policy/schema.ts";
import type { Addition, Obstacle, Remedy } from "./remedies.ts";

/** Rules to merge into one file. */
export interface FileAdditions {
  file: string;
  /** They go under an agent file's `policy`. */
  in_agent: boolean;
  /** The edit will leave the file without standing. */
  needs_trust: boolean;
  rules: Record<string, Record<string, string[]>>;
}

export interface Suggestion {
  session: string;
  /** How many actions were denied or asked about. */
  denials: number;
  additions: FileAdditions[];
  obstacles: Array<Obstacle & { action: string }>;
}

export interface Denial {
  /** The call's id. A question and its denial are one denial. */
  id: string;
  action: string;
  remedies: Remedy[];
}

/** Gathers remedies, each once. */
export class Gathering {
  readonly suggestion: Suggestion;
  readonly #seen = new Set<string>();

  constructor(session: string) {
    this.suggestion = { session, denials: 0, additions: [], obstacles: [] };
  }

  add({ id, action, remedies }: Denial): void {
    if (this.#isNew(id)) this.suggestion.denials++;
    for (const remedy of remedies) {
      if ("advice" in remedy) this.#addObstacle(action, remedy);
      else if (isNarrowAndValid(remedy)) this.#addRule(remedy);
      else
        this.#addObstacle(action, {
          reason: "it is not allowed",
          source: remedy.layer.file,
          advice: "No rule can name it exactly.",
        });
    }
  }

  #addObstacle(action: string, obstacle: Obstacle): void {
    if (this.#isNew(action, obstacle.source, obstacle.advice))
      this.suggestion.obstacles.push({ action, ...obstacle });
  }

  #addRule({ layer, section, list, value }: Addition): void {
    const { file, kind } = layer;
    if (!this.#isNew(file, section, value)) return;
    const { additions } = this.suggestion;
    const target = additions.find((each) => each.file === file) ?? {
      file,
      in_agent: kind === "agent",
      needs_trust: false,
      rules: {},
    };
    if (!additions.includes(target)) additions.push(target);
    const isGrant = section === "network" || section === "files";
    target.needs_trust ||= layer.pinned === true || (isGrant && !layer.standing);
    const values = target.rules[section]?.[list] ?? [];
    values.push(value);
    target.rules[section] = { [list]: values };
  }

  #isNew(...key: string[]): boolean {
    const { size } = this.#seen;
    return this.#seen.add(JSON.stringify(key)).size > size;
  }
}

/** The names come from an agent, which could pick one with a star in the hope of a wide rule. */
function isNarrowAndValid({ section, list, value }: Addition): boolean {
  const isEscaped = section === "files" || value.startsWith("shell(");
  return (
    (isEscaped || !value.includes("*")) && policySchema.safeParse({ [section]: { [list]: [value] } }).success
  );
}
