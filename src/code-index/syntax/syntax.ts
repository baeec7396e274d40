import type { Tree } from "web-tree-sitter";

/** Shared by every node that has no children or no tokens, which is most. */
const EMPTY: never[] = [];
const PUNCTUATION = new Set([..."()[]{},;:.\"'"]);

/** A named node of a syntax tree, copied out of WebAssembly, where each look at one costs a call. */
export class Syntax {
  children: Syntax[] = EMPTY;
  /** Its own keywords and operators. */
  tokens: string[] = EMPTY;
  /** The sibling before it. */
  previous: Syntax | undefined;

  constructor(
    readonly source: string,
    readonly type: string,
    readonly field: string | undefined,
    readonly start: number,
    readonly end: number,
  ) {}

  get text(): string {
    return this.source.slice(this.start, this.end);
  }

  get first(): Syntax | undefined {
    return this.children[0];
  }

  get last(): Syntax | undefined {
    return this.children.at(-1);
  }

  at(field: string): Syntax | undefined {
    return this.children.find((child) => child.field === field);
  }

  allAt(field: string): Syntax[] {
    return this.children.filter((child) => child.field === field);
  }

  /** The children of the child in this field. */
  listAt(field: string): Syntax[] {
    return this.at(field)?.children ?? EMPTY;
  }

  ofType(type: string): Syntax | undefined {
    return this.children.find((child) => child.type === type);
  }

  allOfType(type: string): Syntax[] {
    return this.children.filter((child) => child.type === type);
  }

  has(token: string): boolean {
    return this.tokens.includes(token);
  }
}

/** Comments are left out, so that nothing can take one for code. */
export function copyTree(tree: Tree, source: string): Syntax {
  const { types, fields } = tree.language;
  const isNamed = namedTypesOf(tree);
  const cursor = tree.walk();
  // Not by the grammar's name for it, which a file that makes no sense as a whole would lack.
  const root = new Syntax(source, "file", undefined, 0, source.length);
  const parents: Syntax[] = [];
  let parent = root;
  let isOnNode = cursor.gotoFirstChild();
  while (isOnNode) {
    const id = cursor.nodeTypeId;
    const type = types[id] ?? "ERROR";
    if (isNamed[id] === false) {
      if (!PUNCTUATION.has(type)) parent.tokens = appended(parent.tokens, type);
    } else if (!type.endsWith("comment")) {
      const field = fields[cursor.currentFieldId] ?? undefined;
      const node = new Syntax(source, type, field, cursor.startIndex, cursor.endIndex);
      node.previous = parent.last;
      parent.children = appended(parent.children, node);
      if (cursor.gotoFirstChild()) {
        parents.push(parent);
        parent = node;
        continue;
      }
    }
    while (isOnNode && !cursor.gotoNextSibling()) {
      isOnNode = parents.length > 0 && cursor.gotoParent();
      parent = parents.pop() ?? root;
    }
  }
  cursor.delete();
  return root;
}

function appended<T>(list: T[], item: T): T[] {
  if (list === EMPTY) return [item];
  list.push(item);
  return list;
}

const namedTypes = new WeakMap<object, boolean[]>();

function namedTypesOf({ language }: Tree): boolean[] {
  const named =
    namedTypes.get(language) ?? Array.from(language.types, (_, id) => language.nodeTypeIsNamed(id));
  namedTypes.set(language, named);
  return named;
}
