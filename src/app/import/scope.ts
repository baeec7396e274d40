import { DEFAULT_AGENT } from "../../agents/agent.ts";
import { agentSchema } from "../../agents/schema.ts";
import type { Host } from "../../base/host.ts";
import type { Ruling } from "../../policy/policy.ts";
import { ownPolicySchema, policySchema } from "../../policy/schema.ts";
import { FILE_READING_TOOLS, TASKS_TOOL } from "../../policy/tool-rules.ts";
import type { Draft, Path } from "./draft.ts";
import type { Folder } from "./folder.ts";
import type { Ledger } from "./ledger.ts";
import type { Reader } from "./reader.ts";

export type Verdict = Ruling["verdict"];

/** Holds what is one person's in one project. Git ignores its file, and like any of the project's it needs trust. */
export const LOCAL_AGENT = "local";

/** Whose settings these are, and so where they go. */
export class Scope {
  constructor(
    readonly kind: "user" | "project" | "local",
    readonly folder: Folder,
    readonly reader: Reader,
    readonly ledger: Ledger,
    readonly host: Host,
    /** Throws if this scope's agent file may not be written. */
    private readonly requireWritable = () => {},
  ) {}

  get agentName(): string {
    return this.kind === "local" ? LOCAL_AGENT : DEFAULT_AGENT;
  }

  /** The one that gets its servers and child agents. */
  agent(): Draft {
    this.requireWritable();
    return this.folder.draft(`agents/${this.agentName}`, agentSchema);
  }

  addRules(path: Path, rules: readonly string[]): string | undefined {
    const [draft, key] = this.#policyAt(path);
    return draft.append(key, rules);
  }

  /** Sets `tools.default`, and allows the tools that the other agent ran unasked all the same. */
  setDefault(verdict: Verdict, unasked: readonly string[] = []): string | undefined {
    const [draft, key] = this.#policyAt(["tools", "default"]);
    const changed = draft.set(key, verdict);
    this.ledger.notes.add(
      "Each policy file judges alone: where one has a tools.default of ask or deny, another's allow rules do not lift it.",
    );
    return this.addRules(["tools", "allow"], [...NEVER_ASKED, ...unasked]) ?? changed;
  }

  /** Nothing, unless the import has opened that policy. */
  rulesAt(path: Path): string[] {
    const isLocal = this.kind === "local";
    const draft = this.folder.opened(isLocal ? `agents/${LOCAL_AGENT}` : "policy");
    return [draft?.get(isLocal ? ["policy", ...path] : path) ?? []].flat().map(String);
  }

  #policyAt(path: Path): [Draft, Path] {
    if (this.kind === "local") return [this.agent(), ["policy", ...path]];
    // Only the user's own file may name a shared policy.
    return [this.folder.draft("policy", this.kind === "user" ? ownPolicySchema : policySchema), path];
  }
}

const NEVER_ASKED = [...FILE_READING_TOOLS, "skill", "delegate", TASKS_TOOL];
