/** The checks that the expressions of patterns hold. Each looks at most four characters ahead. */
const LOOKAHEAD = String.raw`\(\?=\.\)|\(\?!\\/\)|\(\?!(?:\(\?:\^\|\\/\))?\\\.\{[01],[12]\}\(\?:\\/\|\$\)\)`;
const CLASS = String.raw`\[(?:\\.|[^\]\\])*\]`;
const TOKEN = new RegExp(String.raw`${LOOKAHEAD}|${CLASS}|\(\?:|[*+?]\??|\\u[\da-f]{4}|\\?.`, "gs");
const REPEAT = /^[*+?]/;

/** The built-in engine is far quicker, and is used where it could not go back more often than this. */
const BUILT_IN_MAX = { ways: 2 ** 23, textLength: 128, sourceLength: 4096 };

interface State {
  /** Reads one character, or checks the place and reads none. */
  step?: RegExp;
  next: State[];
}

interface Piece {
  entry: State;
  exit: State;
  /** In how many ways it can at worst be fitted to a short text. */
  ways: number;
}

/**
 * The regular expression of a path pattern, which must fit the whole text. Anyone can write a pattern on which
 * backtracking never ends, so this takes time in proportion to the pattern's length times the text's.
 */
export class PathExpression {
  readonly #whole: Piece;
  readonly #builtIn: RegExp | undefined;

  constructor(source: string, flags = "s") {
    this.#whole = new Parser(source, flags).choices();
    const isTame = this.#whole.ways <= BUILT_IN_MAX.ways && source.length <= BUILT_IN_MAX.sourceLength;
    this.#builtIn = isTame ? new RegExp(`^(?:${source})$`, flags) : undefined;
  }

  test(text: string): boolean {
    if (this.#builtIn && text.length <= BUILT_IN_MAX.textLength) return this.#builtIn.test(text);
    return this.walk(text);
  }

  /** Follows every way at once, so that no state is tried twice at one place. */
  walk(text: string): boolean {
    let here = new Set([this.#whole.entry]);
    for (let place = 0; here.size > 0; place++) {
      const further = new Set<State>();
      // The loop also visits what is added to the set on the way.
      for (const { step, next } of here) {
        if (step) step.lastIndex = place;
        if (step && !step.test(text)) continue;
        const reached = step && step.lastIndex > place ? further : here;
        for (const state of next) reached.add(state);
      }
      if (place === text.length) return here.has(this.#whole.exit);
      here = further;
    }
    return false;
  }
}

class Parser {
  /** The next is last. */
  readonly #tokens: string[];
  readonly #steps = new Map<string, RegExp>();

  constructor(
    source: string,
    private readonly flags: string,
  ) {
    this.#tokens = [...(source.match(TOKEN) ?? [])].reverse();
  }

  /** Reads to the end of the group. */
  choices(): Piece {
    const group: Piece = { entry: { next: [] }, exit: { next: [] }, ways: 0 };
    do {
      let [last, ways] = [group.entry, 1];
      while (!["|", ")", undefined].includes(this.#tokens.at(-1))) {
        const piece = this.#repeated(this.#single());
        last.next.push(piece.entry);
        [last, ways] = [piece.exit, ways * piece.ways];
      }
      last.next.push(group.exit);
      group.ways += ways;
    } while (this.#tokens.pop() === "|");
    return group;
  }

  #single(): Piece {
    const token = this.#tokens.pop() as string;
    if (token === "(" || token === "(?:") return this.choices();
    // No pattern gives these here. They are taken as text, and kept from the built-in engine.
    const isStray = token === "{" || REPEAT.test(token);
    const step = this.#steps.get(token) ?? new RegExp(isStray ? `[${token}]` : token, `${this.flags}y`);
    this.#steps.set(token, step);
    const state = { step, next: [] };
    return { entry: state, exit: state, ways: isStray ? Number.POSITIVE_INFINITY : 1 };
  }

  #repeated(piece: Piece): Piece {
    if (!REPEAT.test(this.#tokens.at(-1) ?? "")) return piece;
    const sign = this.#tokens.pop()?.[0];
    const exit: State = { next: [] };
    const entry: State = { next: sign === "+" ? [piece.entry] : [piece.entry, exit] };
    piece.exit.next.push(exit);
    if (sign === "?") return { entry, exit, ways: piece.ways + 1 };
    piece.exit.next.push(piece.entry);
    return { entry, exit, ways: BUILT_IN_MAX.textLength * piece.ways ** BUILT_IN_MAX.textLength };
  }
}
