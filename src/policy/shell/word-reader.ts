import { decodeAnsiQuotes } from "./ansi-quotes.ts";
import { append, ExpansionReader } from "./expansions.ts";
import { Unparsed } from "./scanner.ts";
import { GAP, literal, type Word } from "./word.ts";

const PLAIN = /[^ \t\n;&|()<>'"\\$`*?[\]{},.~]+/y;
const WORD_END = " \t\n;&|()<>";
const TILDE = /~[\w+-]*/y;

/** Where in a word's text a file pattern or a brace expansion begins and ends. */
class Pattern {
  start = -1;
  end = -1;
  #bracket = -1;
  #brace = -1;
  #hasChoices = false;
  hasBraces = false;

  /** Called with each unquoted character that may matter, and the text's length before it. */
  note(character: string, at: number, isRange: boolean): void {
    if (character === "*" || character === "?") this.#cover(at, at);
    else if (character === "[" && this.#bracket === -1) this.#bracket = at;
    else if (character === "]" && this.#bracket !== -1) this.#cover(this.#bracket, at);
    else if (character === "{" && this.#brace === -1) this.#brace = at;
    else if (character === "," || isRange) this.#hasChoices ||= this.#brace !== -1;
    else if (character === "}" && this.#hasChoices) {
      this.hasBraces = true;
      this.#cover(this.#brace, at);
    }
  }

  #cover(first: number, last: number): void {
    this.start = this.start === -1 ? first : Math.min(this.start, first);
    this.end = last + 1;
  }
}

export abstract class WordReader extends ExpansionReader {
  /** The word that begins here, if one does. */
  protected word(): Word | undefined {
    const start = this.position;
    const word = literal("");
    const pattern = new Pattern();
    for (;;) {
      append(word, this.take(PLAIN) ?? "");
      const character = this.next;
      if ((character === "<" || character === ">") && this.takes(`${character}(`)) {
        this.substitution();
        append(word, GAP);
      } else if (WORD_END.includes(character)) break;
      else if (character === "~" && word.text === "") append(word, GAP, this.take(TILDE));
      else if (!this.#quoted(word) && !this.expansion(word, "word")) {
        pattern.note(character, word.text.length, this.sees(".."));
        append(word, character);
        this.position++;
      }
    }
    if (this.position === start) return undefined;
    if (pattern.start === -1) return word;
    const text = word.text.slice(0, pattern.start) + GAP + word.text.slice(pattern.end);
    // Braces can also put a variable's name together, and so change what follows them.
    if (pattern.hasBraces && word.written.includes("$")) return { text: GAP, written: GAP, splits: true };
    return { text, written: pattern.hasBraces ? text : word.written, splits: true };
  }

  protected requiredWord(): Word {
    this.skipBlanks();
    const word = this.word();
    if (!word) throw new Unparsed("a syntax error");
    return word;
  }

  #quoted(word: Word): boolean {
    if (this.takes("\\\n")) return true;
    if (this.takes("\\")) append(word, this.take(/./sy) ?? "\\");
    else if (this.takes('"') || this.takes('$"')) this.doubleQuoted(word);
    else if (this.next === "'") append(word, this.#closed(/'[^']*'/y).slice(1, -1));
    else if (this.sees("$'")) {
      this.onlyInBash("$'…'");
      append(word, decodeAnsiQuotes(this.#closed(/\$'(?:[^'\\]|\\.)*'/sy).slice(2, -1)));
    } else return false;
    return true;
  }

  #closed(quotes: RegExp): string {
    const text = this.take(quotes);
    if (text === undefined) throw new Unparsed("an unclosed quote");
    return text;
  }
}
