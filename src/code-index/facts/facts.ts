// What one file says, in the same form for every language. Nothing here depends on another file, so it can be
// cached by content. Ids are positions in the lists of `Facts`.

export type TermId = number;
export type ScopeId = number;
export type DeclarationId = number;

/** In the place of any id: there is none, or the text does not tell. */
export const NONE = -1;

/** A language may let two things share a name. A use finds only a declaration with which it shares a space. */
export const VALUE = 1;
export const TYPE = 2;
export const METHOD = 4;
export const FIELD = 8;
export const MACRO = 16;
export const ANY = 31;
/** No name that is written is in this space, so it is no part of `ANY`. */
export const CONSTRUCTOR = 32;

const FUNCTION_KINDS = ["function", "method", "constructor", "property", "macro"] as const;
const TYPE_KINDS = ["class", "struct", "interface", "trait", "enum", "type"] as const;
const SYMBOL_KINDS = [...FUNCTION_KINDS, ...TYPE_KINDS, "namespace", "variable", "field"] as const;
export type SymbolKind = (typeof SYMBOL_KINDS)[number];

/**
 * An `alias` is another name for its `value`: an import or an export. An `extension` adds members to the type that
 * is its `value`, whose name it has: a Rust `impl`, or the receiver of a Go method.
 */
export type Kind = SymbolKind | "local" | "alias" | "extension" | "type parameter";

export interface Declaration {
  id: DeclarationId;
  /** Empty for a lambda, an object literal and their like. */
  name: string;
  kind: Kind;
  /** Where its name is bound. */
  scope: ScopeId;
  spaces: number;
  /** Of its name, from 1. Only a symbol has these. */
  line?: number;
  column?: number;
  lines?: [first: number, last: number];
  signature?: string;
  /** The symbol or extension in whose text it stands. */
  holder?: DeclarationId;
  /** What its name stands for, unless that is the declaration itself. */
  value?: TermId;
  members?: ScopeId;
  /** What it inherits from. For a type parameter, its bounds. */
  bases?: TermId[];
  typeParameters?: DeclarationId[];
  /** Names that are its type parameters if they prove to be type variables. */
  variables?: TermId[];
  parameters?: DeclarationId[];
  returns?: TermId;
  /** Only this term and later ones can see it by its bare name. */
  from?: TermId;
  isStatic?: boolean;
  isAbstract?: boolean;
  isOptional?: boolean;
  isVariadic?: boolean;
  /** Its type is written, so that of a later assignment does not count. */
  isTyped?: boolean;
  /** Subtypes neither see nor override it. */
  isPrivate?: boolean;
  isTest?: boolean;
  /** A type that any other may stand for, just by having its members. */
  isShape?: boolean;
  /** It describes a library, or adds to one. */
  isAmbient?: boolean;
  /** A variable that any function or class may use as a type parameter, as Python's `TypeVar` makes. */
  isTypeVariable?: boolean;
}

export interface Scope {
  parent: ScopeId;
  /** The declaration whose members it holds. */
  owner?: DeclarationId;
  /** Values whose members are in scope too, behind its own names. */
  wildcards?: TermId[];
  /** The value whose members it holds, with those that are inherited. */
  self?: TermId;
}

export type Role = "use" | "call" | "import";

/** A name in the text. One that is only implied has no line, and is no reference. */
interface Named {
  name: string;
  spaces: number;
  line?: number;
  column?: number;
  role?: Role;
  holder?: DeclarationId;
  /** The call whose arguments choose among overloads. */
  call?: TermId;
  /** It is a reference only if this term's value is known, or only if it is not. */
  given?: TermId;
  unless?: TermId;
  /** The alias that gives it another name. */
  alias?: DeclarationId;
}

export type Use = Named & ({ op: "name"; scope: ScopeId } | { op: "member"; of: TermId });

export interface Call {
  op: "call";
  of: TermId;
  args: TermId[];
  typeArgs?: TermId[];
}

/** How to work out a value. A type is written as any value of that type, so one kind of term serves both. */
export type Term =
  | Use
  | Call
  | { op: "module"; specifier: string }
  | { op: "declared" | "self" | "super"; declaration: DeclarationId }
  /** A type of the language's prelude, whatever that name means in the file. */
  | { op: "builtin"; name: string; args: TermId[] }
  | { op: "instance"; of: TermId; args: TermId[] }
  | { op: "outside"; name: string }
  | { op: "matched"; of: TermId; subject: TermId }
  /** The type of which `of` is an instance. */
  | { op: "type"; of: TermId }
  /** `argument` is what the call `of` expects there, `parameter` what the function `of` takes, `item` a tuple's. */
  | { op: "argument" | "parameter" | "item"; of: TermId; index: number }
  /** `either` is the first that is known. */
  | { op: "union" | "either" | "tuple"; terms: TermId[] };

export interface Facts {
  declarations: Declaration[];
  scopes: Scope[];
  terms: Term[];
  /** The scope that other files see. */
  exports: ScopeId;
  /** The package that the file says it is in. */
  package?: string;
}

/** The export that stands for a whole module, as in `module.exports = f`. */
export const WHOLE_MODULE = "export=";

/** The name of an extension of every type. */
export const ANY_TYPE = "*";

const among = (kinds: readonly Kind[]) => {
  const all = new Set(kinds);
  return ({ kind }: Pick<Declaration, "kind">) => all.has(kind);
};

export const isFunction = among(FUNCTION_KINDS);
export const isType = among(TYPE_KINDS);
const hasSymbolKind = among(SYMBOL_KINDS);

/** Whether users can ask about it. */
export function isSymbol(declaration: Pick<Declaration, "kind" | "name">): boolean {
  return declaration.name !== "" && hasSymbolKind(declaration);
}

export function isUse(term: Term | undefined): term is Use {
  return term?.op === "name" || term?.op === "member";
}
