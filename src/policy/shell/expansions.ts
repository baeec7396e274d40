import { Scanner, Unparsed } from "./scanner.ts";
import { GAP, literal, type Word } from "./word.ts";

const PARAMETER = /\$(?:[A-Za-z_]\w*|[\d@*#?$!-]|\{\w+\})/y;
const QUOTED_TEXT = /[^"\\$`]+/y;
const BACKTICKS = /`(?:[^`\\]|\\.)*`/sy;
/** Whether single quotes count inside `${…}` depends on what is around it, so they may hide nothing. */
const INERT_QUOTES = /'[^'"$`\\}]*'/y;

export function append(word: Word, text: string, written = text): void {
  word.text += text;
  word.written += written;
}

/** Reads what begins with `$`, a backtick or a double quote. Commands inside go to the scope's steps. */
export abstract class ExpansionReader extends Scanner {
  /** Reads commands up to and including a closing parenthesis. */
  protected abstract substitution(): void;
  protected abstract innerScript(source: string): void;

  /** After the opening quote. A here-document's text reads alike, but has no closing one. */
  protected doubleQuoted(word: Word, closing: '"' | "" = '"'): void {
    while (this.next !== closing) {
      if (this.next === "") throw new Unparsed("an unclosed quote");
      if (this.expansion(word, closing === "" ? "document" : "quotes") || this.takes("\\\n")) continue;
      const escaped = this.take(/\\[$`"\\]/y)?.slice(1);
      append(word, escaped ?? this.take(QUOTED_TEXT) ?? this.take(/./sy) ?? "");
    }
    this.position += closing.length;
  }

  /** Reads one expansion, if one begins here. */
  protected expansion(word: Word, within: "word" | "quotes" | "document"): boolean {
    if (this.next !== "$" && this.next !== "`") return false;
    const start = this.position;
    const parameter = this.take(PARAMETER);
    if (this.peek(parameter ? /\\\n[\w\\]/y : /\$(?:\\\n|\[)/y)) throw new Unparsed("an unusual expansion");
    let isList = parameter === "$@";
    if (parameter) append(word, GAP, parameter);
    else {
      if (this.next === "`") this.#backticks(within === "quotes");
      else if (this.takes("$((")) this.arithmetic();
      else if (this.takes("$(")) this.substitution();
      else if (this.takes("${")) {
        this.nested(() => this.#braces());
        isList = this.source.slice(start, this.position).includes("@");
      } else return false;
      append(word, GAP);
    }
    word.splits ||= within === "word" || isList;
    return true;
  }

  /** After the two opening parentheses. */
  protected arithmetic(): void {
    this.nested(() => {
      for (let open = 0; open > 0 || this.next !== ")"; ) {
        if (this.next === "" || this.next === "'" || this.next === "\\")
          throw new Unparsed("unclear arithmetic");
        if (this.#quotesOrExpansion()) continue;
        const name = this.take(/\w+/y);
        if (name === undefined) open += { "(": 1, ")": -1 }[this.take(/./sy) ?? ""] ?? 0;
        else if (this.peek(/\s*=(?!=)/y)) this.assigned(name);
      }
      this.expect("))");
    });
  }

  /** A variable that is set by other means than `NAME=value`. */
  protected assigned(name: string): void {
    this.scope.steps.push({ kind: "command", assignments: [literal(`${name}=${GAP}`)], words: [] });
  }

  #braces(): void {
    // `${ …; }` runs commands, and `@P` runs those in a variable's value.
    if (this.peek(/[\s|]/y)) throw new Unparsed("an unusual expansion");
    while (!this.takes("}")) {
      if (this.next === "" || this.peek(/@P|[<>]\(|\\\n/y)) throw new Unparsed("an unusual expansion");
      if (this.#quotesOrExpansion() || this.take(INERT_QUOTES)) continue;
      if (this.next === "'") throw new Unparsed("an unusual expansion");
      this.position += this.next === "\\" ? 2 : 1;
    }
  }

  #quotesOrExpansion(): boolean {
    if (!this.takes('"')) return this.expansion(literal(""), "word");
    this.doubleQuoted(literal(""));
    return true;
  }

  #backticks(inQuotes: boolean): void {
    const body = this.take(BACKTICKS)?.slice(1, -1);
    if (body === undefined) throw new Unparsed("an unclosed backtick");
    const escapes = inQuotes ? /\\(?:([$`\\"])|\n)/g : /\\(?:([$`\\])|\n)/g;
    this.nested(() => this.innerScript(body.replace(escapes, "$1")));
  }
}
