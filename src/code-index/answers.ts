// What the index answers. These are also the shapes of `paddock code … --json`.
import type { Role, SymbolKind } from "./facts/facts.ts";
import type { SkipReason } from "./syntax/source-text.ts";

/** Lines and columns count from 1, and paths start at the project's root. */
interface Place {
  path: string;
  line: number;
  column: number;
}

export interface CodeSymbol extends Place {
  /** With the names of what it is in, such as `Cart.total`. */
  name: string;
  kind: SymbolKind;
  end_line: number;
  signature: string;
}

/** What the index was made from. */
export interface Coverage {
  files: number;
  lines: number;
  with_syntax_errors: number;
  skipped: Partial<Record<SkipReason, number>>;
  /** Folders that are unreadable, or have too many entries. */
  unlisted_folders: number;
  /** The first few of the folders and files that were not read whole. */
  gaps: string[];
  /** The project has more source files than the limit. */
  truncated: boolean;
}

export interface Answer {
  /** Something may be missing or wrong: a name matched that could not be resolved, or a file was not read whole. */
  approximate: boolean;
  /** There is more than is listed. */
  truncated: boolean;
  index: Coverage;
}

export interface SymbolsAnswer extends Answer {
  target: string;
  /** With `similar`, nothing has that name, and these have names like it. */
  match: "exact" | "similar";
  total: number;
  symbols: CodeSymbol[];
}

export interface TargetAnswer extends Answer {
  target: string;
  status: "found" | "ambiguous" | "unknown";
  symbol: CodeSymbol | null;
  /** For an ambiguous target, what it may mean. For an unknown one, symbols with names like it. */
  candidates: CodeSymbol[];
  /** Uses of the name that could not be resolved, whether or not they are listed. */
  name_matches: number;
  /** They are, because they were asked for or nothing resolves. */
  lists_name_matches: boolean;
}

export type Match = "resolved" | "name";

/** How a member stands to another: it is overridden by it, overrides it, or overrides the same one. */
export type Relation = "above" | "below" | "beside";

export interface Reference extends Place {
  role: Role;
  match: Match;
  /** The symbol whose text it is in, or null at a file's top level. */
  within: string | null;
  /** The related member that it names, if not the symbol itself. */
  through?: { name: string; relation: Relation };
  text?: string;
}

export interface ReferencesAnswer extends TargetAnswer {
  /** Its other declarations, and the members that are related to it. */
  related: CodeSymbol[];
  total: number;
  references: Reference[];
}

export interface Caller {
  path: string;
  /** Null for a file's top level. */
  symbol: CodeSymbol | null;
  match: Match;
  calls: Reference[];
}

export interface CallersAnswer extends TargetAnswer {
  total: number;
  /** How many of those are not matches by name. */
  resolved: number;
  callers: Caller[];
  /** References that are neither calls nor imports, such as passing it to a function. */
  other_uses: number;
}

export interface Dependent {
  path: string;
  line: number;
  symbol: CodeSymbol | null;
  /** 1 if it uses the target itself. */
  depth: number;
  /** The symbol that it uses. */
  via: string;
}

export interface Reach {
  risk: "low" | "medium" | "high" | "unknown";
  reason: string;
  total: number;
  dependents: Dependent[];
  files: string[];
  tests: string[];
}

export interface ImpactAnswer extends TargetAnswer, Reach {
  /** Matches by name of its dependents, which were not followed. */
  further_name_matches: number;
  unresolved: Reference[];
}

export interface ChangeAnswer extends Answer, Reach {
  changed: CodeSymbol[];
  /** Symbols that the change takes away, with the uses of their names that now lead nowhere. */
  removed: Array<{ name: string; path: string; references: Reference[] }>;
  name_matches: number;
}

export interface MapAnswer extends Answer {
  tokens: number;
  files: Array<{ path: string; symbols: Array<CodeSymbol & { depth: number }> }>;
}

interface Capture extends Place {
  name: string;
  end_line: number;
  text: string;
}

export interface AstAnswer extends Answer {
  searched: number;
  matches: Array<{ path: string; captures: Capture[] }>;
}

export interface SyntaxFault {
  line: number;
  column: number;
  message: string;
}
