import { isWithin } from "../../base/paths.ts";
import type { Redactor } from "../../base/redactor.ts";
import type { LeftOut } from "../../events/schema.ts";
import type { FileRules } from "../../policy/file-rules.ts";
import { holdsSecret } from "../commits/holds-secret.ts";
import { sameTreeEntry } from "../git/trees.ts";
import type { Selected } from "../review/review.ts";
import { barredChange } from "../staging/barred.ts";
import type { KeptCommit, StageState } from "../staging/state.ts";
import type { Base } from "./base.ts";
import type { NewObjects } from "./new-objects.ts";
import type { Tip } from "./tip.ts";
import type { Edits, Version } from "./tree-editor.ts";

export interface Replay {
  base: Base;
  state: StageState;
  rules: FileRules;
  redactor: Redactor;
  chosen: ReadonlyMap<string, Selected>;
  tip: Tip;
  /** Some hunks were turned down, and any commit may hold them, under another name too. */
  isPartial: boolean;
}

export interface Replayed {
  commits: Array<{ author: string; message: string; tree: string }>;
  leftOut: LeftOut[];
  /** A commit had a version of these that the diff does not show, and that may not land unseen. */
  withheld: string[];
}

/** Git's own files, and names that some file system reads as `.git`. */
const MAY_STEER_GIT = /(^|\/)\.git(?!ignore$|keep$|hub\/)|[\\\p{Cf}]|~\d/iu;

/** The agent's commits on the base, each with only what the rules let it hold. */
export async function replay(parts: Replay, objects: NewObjects): Promise<Replayed> {
  const { base, state } = parts;
  const editor = await base.editor(objects);
  const judge = new Judge(parts);
  const commits: Replayed["commits"] = [];
  let lastTree = editor.write();
  for (const { author, message, changes } of state.history?.commits ?? []) {
    const edits: Edits = new Map();
    for (const change of changes) await judge.admit(change, edits);
    for (const path of (await editor.edit(edits)).keys()) judge.withheld.add(path);
    const tree = editor.write();
    // One that was empty from the start is there for its message.
    if (tree === lastTree && (changes.length > 0 || parts.isPartial)) continue;
    commits.push({ author, message: String(base.blobs.read(message)), tree });
    lastTree = tree;
  }
  return { commits, leftOut: judge.leftOut, withheld: [...judge.withheld].sort() };
}

type CommitChange = KeptCommit["changes"][number];

class Judge {
  readonly leftOut: LeftOut[] = [];
  readonly withheld = new Set<string>();
  readonly #reviewedOnly: Set<string>;

  constructor(private readonly parts: Replay) {
    this.#reviewedOnly = new Set([...(parts.state.history?.reviewedOnly ?? []), ...parts.tip.merged]);
  }

  async admit(change: CommitChange, edits: Edits): Promise<void> {
    const { base, rules, chosen, tip } = this.parts;
    const { path } = change;
    const omission = barredChange(path, rules) ?? this.#laterIgnored(path);
    if (omission) {
      this.leftOut.push(omission);
      return;
    }
    const after = change.after && (await base.cleaned(path, change.after));
    const version = after ? base.versionOf(after) : undefined;
    const stored = await base.fileAt(path);
    if (chosen.has(path) && (await this.#isReviewed(path, version))) edits.set(path, tip.edits.get(path));
    else if (version?.id === stored?.id && !chosen.has(path)) edits.set(path, stored);
    else if (this.#mayLandUnseen(change, stored?.id)) edits.set(path, version);
    else if (!sameTreeEntry(version, stored)) this.withheld.add(path);
  }

  #laterIgnored(path: string): LeftOut | undefined {
    if (this.parts.chosen.has(path)) return undefined;
    return this.parts.state.leftOut.find((omission) => isWithin(omission.path, path));
  }

  /** Whether this is the very content that the diff shows. */
  async #isReviewed(path: string, version: Version | undefined): Promise<boolean> {
    const { base, chosen } = this.parts;
    const wanted = chosen.get(path)?.wanted;
    return sameTreeEntry(version, wanted ? base.versionOf(await base.cleaned(path, wanted)) : undefined);
  }

  #mayLandUnseen({ path, base: madeOn, after }: CommitChange, stored: string | undefined): boolean {
    const { base, rules, redactor, isPartial } = this.parts;
    if (isPartial || this.#reviewedOnly.has(path) || madeOn !== (stored ?? null)) return false;
    if (rules.ofFile(path) || MAY_STEER_GIT.test(path) || base.conversion.obstacleOf(path)) return false;
    return !holdsSecret(redactor, base.blobs.read(after));
  }
}
