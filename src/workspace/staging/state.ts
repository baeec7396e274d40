import * as z from "zod";
import { LAYER_KINDS } from "../../events/layer-kind.ts";
import { leftOut } from "../../events/left-out.ts";
import { OBJECT_ID } from "../git/refs.ts";

const relativePath = z
  .string()
  .refine((path) => path.split("/").every((segment) => !["", ".", ".."].includes(segment)));

/** A file or a link. A link's content is its target. */
const entry = z.object({
  type: z.enum(["file", "link"]),
  /** SHA-256 of the content, which is also its name among the stage's blobs. */
  blob: z.string().regex(/^[0-9a-f]{64}$/),
  size: z.number(),
  mode: z.number(),
});

const change = z.object({
  path: relativePath,
  before: entry.nullable(),
  after: entry.nullable(),
  /** The host changed the file during the turn and no earlier copy was kept, so `before` is not what the agent saw. */
  baseLost: z.boolean().optional(),
});

const folder = z.object({ path: relativePath, mode: z.number().optional() });

/** A set of writes to the project, complete enough to be run backwards. */
export const transition = z.object({
  id: z.string(),
  steps: z.array(z.object({ path: relativePath, from: entry.nullable(), to: entry.nullable() })),
  /** Both lists go from the outermost folder inwards. */
  foldersMade: z.array(folder),
  foldersRemoved: z.array(folder),
});

const pathRules = z.array(z.object({ value: z.string(), source: z.string(), exact: z.boolean().optional() }));
const patterns = z.object({
  denied: pathRules,
  read_only: pathRules,
  governing: pathRules,
  reveal: pathRules,
});

const layerKind = z.enum(LAYER_KINDS);

const objectId = z.string().regex(OBJECT_ID);

/** One of the agent's commits. A change's `base` is the blob at that path in the user's commit that they grew from. */
const keptCommit = z.object({
  author: z.string(),
  message: entry,
  changes: z.array(z.object({ path: relativePath, base: objectId.nullable(), after: entry.nullable() })),
});

const history = z.object({
  /** Oldest first. The first `settled` are from a `.git` that the agent no longer has, and the rest lead to `tip`. */
  commits: z.array(keptCommit),
  settled: z.number(),
  tip: objectId.optional(),
  /** Paths that a commit may hold only as the diff shows them, such as those with uncommitted work of the user's. */
  reviewedOnly: z.array(z.string()),
  leftOut: z.array(leftOut),
  /** Why those that lead to `tip` could not be kept. */
  lost: z.string().optional(),
});

const paths = z.array(z.string());

export const branchReport = z.object({
  branch: z.string(),
  commit: objectId,
  /** The commit that it starts from, if the repository has any. */
  base: objectId.nullable(),
  /** Oldest first. */
  commits: z.array(z.object({ commit: objectId, subject: z.string() })),
  checkpoint: z.object({ seq: z.number(), hash: z.string() }),
  applied: paths,
  /** The base differs from what the agent began with, so only the agent's hunks were carried over. */
  merged: paths,
  held: paths,
  /** A commit had a version of these that the diff does not show, and that was left out. */
  withheld: paths,
  left_out: z.array(leftOut),
  hunks_left: z.number(),
  /** Why the agent's own commits could not be kept. */
  commits_lost: z.string().nullable(),
});

/** A branch that was made, so that asking again gives the same answer. `taken` are the paths that it has whole. */
const madeBranch = z.object({
  digest: z.string(),
  taken: paths,
  passedOver: z.boolean(),
  report: branchReport,
});

const landing = z.object({
  at: z.string(),
  transition,
  changes: z.array(change),
  /** Where they went, if not into the project's files. */
  branch: z.object({ name: z.string(), commit: objectId }).optional(),
  /** The agent's commits, if nothing stayed staged. */
  history: history.optional(),
});

export const stageState = z.object({
  version: z.literal(1),
  /** The last turn whose work is in `changes`. */
  turn: z.string().optional(),
  changes: z.array(change),
  leftOut: z.array(leftOut),
  /** Ignored paths and `.git` that the agent changed. They are never applied, but its next turn needs them. */
  kept: z.array(relativePath),
  keptFrom: z.object({ layer: layerKind, head: z.string() }).optional(),
  /** The rules of the turn that left them, by which what is denied among them stays out of a bucket. */
  keptUnder: patterns.optional(),
  /** The user has chosen among these hunks, so the ones still staged may have been turned down. */
  passedOver: z.boolean().optional(),
  /** What the turns' flags and agent files governed or revealed, since those are not named again at apply. */
  runRules: z.object({ governing: pathRules, reveal: pathRules }),
  /** The applies that can be undone, oldest first, each with the changes as they were before it. */
  applied: z.array(landing),
  /** The turns that can be taken back, oldest first: what each replaced, and how many applies came before it. */
  turns: z.array(z.object({ was: z.array(change), applies: z.number() })).default([]),
  /** The user's commit that the last turn began on. */
  workedOn: objectId.optional(),
  history: history.optional(),
  branches: z.array(madeBranch).optional(),
});

/** Written before a sandbox starts, so that another process can collect the work of a killed turn. */
export const turnRecord = z.object({
  id: z.string(),
  layer: layerKind,
  /** Where the user's repository stood. */
  head: z.string(),
  commit: objectId.optional(),
  /** Each repository in the project, with the patterns of its `info/exclude`. */
  checkouts: z.array(z.object({ prefix: z.string(), excludes: z.string() })),
  startedAt: z.number(),
  patterns,
  /** The user's global ignore patterns. */
  ignores: z.string(),
});

export type Entry = z.infer<typeof entry>;
export type Change = z.infer<typeof change>;
export type KeptCommit = z.infer<typeof keptCommit>;
export type History = z.infer<typeof history>;
export type MadeBranch = z.infer<typeof madeBranch>;
export type Landing = z.infer<typeof landing>;
export type Transition = z.infer<typeof transition>;
export type StageState = z.infer<typeof stageState>;
export type TurnRecord = z.infer<typeof turnRecord>;

export const EMPTY_STATE: StageState = {
  version: 1,
  changes: [],
  leftOut: [],
  kept: [],
  runRules: { governing: [], reveal: [] },
  applied: [],
  turns: [],
};

/** Every content that a state names. */
export function entriesOf(state: StageState): Entry[] {
  const changes = [
    ...state.changes,
    ...state.applied.flatMap((applied) => applied.changes),
    ...state.turns.flatMap(({ was }) => was),
  ];
  const steps = state.applied.flatMap(({ transition }) => transition.steps);
  const commits = [state, ...state.applied].flatMap(({ history }) => history?.commits ?? []);
  return [
    ...commits.flatMap((commit) => [commit.message, ...commit.changes.map(({ after }) => after)]),
    ...changes.flatMap(({ before, after }) => [before, after]),
    ...steps.flatMap(({ from, to }) => [from, to]),
  ].filter((each) => each !== null);
}

export function sameEntry(a: Entry | null, b: Entry | null): boolean {
  return a?.type === b?.type && a?.blob === b?.blob && a?.mode === b?.mode;
}

export function byPath(changes: readonly Change[]): Map<string, Change> {
  return new Map(changes.map((change) => [change.path, change]));
}

/** Sorted by path and without those that change nothing, so that hunk numbers are stable. */
export function tidyChanges(changes: Iterable<Change>): Change[] {
  return [...changes]
    .filter(({ before, after }) => !sameEntry(before, after))
    .sort((a, b) => (a.path < b.path ? -1 : 1));
}
