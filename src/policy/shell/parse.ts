import { RedirectionReader } from "./redirections.ts";
import { Unparsed } from "./scanner.ts";
import { type Command, GAP, literal, type Step, unknown, type Word } from "./word.ts";

const OPENERS = "if|while|until|for|select|case|function|coproc|time|!|\\{|\\[\\[";
const CLOSERS = "then|elif|else|fi|do|done|esac|\\}";
const BOUNDARY = "(?![^ \\t\\n;&|()<>])";
const OPENER = new RegExp(`(?:${OPENERS})${BOUNDARY}`, "y");
const LIST_END = new RegExp(`(?:${CLOSERS})${BOUNDARY}|\\)|;[;&]|$`, "y");
const KEYWORD = new RegExp(`^(?:${OPENERS}|${CLOSERS})$`);
const PLAIN_WORD = new RegExp(`(?:\\w+|\\]\\]|\\})${BOUNDARY}`, "y");
const ASSIGNMENT = /[A-Za-z_]\w*(?:\[[\w$@*+-]*\])?\+?=/y;
/** Text such as `a[$(…)]` is run by bash wherever it is later taken for a number or a variable's name. */
const ARMED_SUBSCRIPT = /\w\[[^[\]]*(?:\$\(|`)/;

/** Every command that a script could run, in any branch. What is not understood becomes an unknown step. */
export function parseScript(source: string, isBash: boolean, depth: number): Step[] {
  const steps: Step[] = [];
  try {
    new Parser(source, { steps, isBash }, depth).script();
  } catch (error) {
    // The engine's own stack can run out on a quoted text of several megabytes.
    if (!(error instanceof Unparsed || error instanceof RangeError)) throw error;
    steps.push(unknown(error instanceof Unparsed ? error.message : "a text that is too long"));
  }
  return steps;
}

class Parser extends RedirectionReader {
  script(): void {
    this.#list();
    if (this.next !== "") throw new Unparsed("a syntax error");
    this.#requireNoDocument();
  }

  protected innerScript(source: string): void {
    new Parser(source, this.scope, this.depth).script();
  }

  protected innerDocument(text: string): void {
    new Parser(text, this.scope, this.depth).doubleQuoted(literal(""), "");
  }

  protected substitution(): void {
    const { documents, inSubstitution } = this;
    this.documents = [];
    this.inSubstitution = true;
    this.#list();
    this.expect(")");
    this.#requireNoDocument();
    this.documents = documents;
    this.inSubstitution = inSubstitution;
  }

  protected override word(): Word | undefined {
    const word = super.word();
    if (word?.text.includes("[") && ARMED_SUBSCRIPT.test(word.text)) {
      this.scope.steps.push(unknown("a command inside a subscript"));
    }
    return word;
  }

  #requireNoDocument(): void {
    if (this.documents.length > 0) throw new Unparsed("a here-document with no clear end");
  }

  /** Commands, up to whatever closes them. */
  #list(): void {
    this.nested(() => {
      for (this.skipLines(); this.peek(LIST_END) === undefined; this.skipLines()) {
        this.#command();
        while (this.take(/&&|\|[|&]?/y)) {
          this.skipLines();
          this.#command();
        }
        const isEnded = this.take(/&|;(?![;&])/y) || this.next === "\n" || this.peek(LIST_END) !== undefined;
        if (!isEnded) throw new Unparsed("a syntax error");
      }
    });
  }

  #command(): void {
    // With an option of its own, `time` is the program of that name.
    while (this.take(/![ \t]+|time[ \t]+(?:-p[ \t]+)?(?=[\w({!./])/y)) this.skipBlanks();
    if (!this.#compound()) this.#simple();
    do this.skipBlanks();
    while (this.redirection());
  }

  #compound(): boolean {
    if (this.takes("((")) {
      this.onlyInBash("((…))");
      this.arithmetic();
    } else if (this.takes("(")) {
      this.#list();
      this.expect(")");
    } else {
      const opener = this.peek(OPENER);
      if (opener === undefined || opener === "time") return false;
      this.position += opener.length;
      this.#afterKeyword(opener);
    }
    return true;
  }

  #afterKeyword(opener: string): void {
    if (opener === "{") this.#listUntil("}");
    else if (opener === "if") this.#if();
    else if (opener === "for" || opener === "select") this.#for();
    else if (opener === "case") this.#case();
    else if (opener === "[[") this.#test();
    else if (opener === "while" || opener === "until") {
      this.#listUntil("do");
      this.#listUntil("done");
    } else if (opener === "function") {
      this.requiredWord();
      this.take(/[ \t]*\([ \t]*\)/y);
      this.#functionBody();
    } else throw new Unparsed(`an unusual use of ${opener}`);
  }

  #takesKeyword(keyword: string): boolean {
    return this.peek(PLAIN_WORD) === keyword && this.takes(keyword);
  }

  #expectKeyword(keyword: string): void {
    this.skipLines();
    if (!this.#takesKeyword(keyword)) throw new Unparsed(`a missing ${keyword}`);
  }

  #listUntil(keyword: string): void {
    this.#list();
    this.#expectKeyword(keyword);
  }

  #if(): void {
    do {
      this.#listUntil("then");
      this.#list();
    } while (this.#takesKeyword("elif"));
    if (this.#takesKeyword("else")) this.#list();
    this.#expectKeyword("fi");
  }

  #for(): void {
    this.skipBlanks();
    if (this.takes("((")) this.arithmetic();
    else {
      this.assigned(this.requiredWord().text);
      this.skipLines();
      if (this.#takesKeyword("in")) for (this.skipBlanks(); this.word(); this.skipBlanks());
    }
    this.skipBlanks();
    this.takes(";");
    this.#expectKeyword("do");
    this.#listUntil("done");
  }

  #case(): void {
    this.requiredWord();
    this.#expectKeyword("in");
    for (this.skipLines(); !this.#takesKeyword("esac"); this.skipLines()) {
      this.takes("(");
      do {
        this.requiredWord();
        this.skipBlanks();
      } while (this.takes("|"));
      this.expect(")");
      this.#list();
      if (!this.take(/;;&?|;&/y) && this.peek(PLAIN_WORD) !== "esac") throw new Unparsed("a missing esac");
    }
  }

  /** `[[ … ]]` runs nothing but its substitutions. */
  #test(): void {
    this.onlyInBash("[[…]]");
    for (;;) {
      this.take(/(?:[ \t()|&]|[<>](?!\()|\\\n)*/y);
      if (this.#takesKeyword("]]")) return;
      if (this.next === "\n") this.skipLines();
      else if (this.peek(/#|\]\\\n|\]\]\\\n/y) || !this.word()) throw new Unparsed("a missing ]]");
    }
  }

  #functionBody(): void {
    this.skipLines();
    this.nested(() => {
      if (!this.#compound()) throw new Unparsed("a syntax error");
    });
  }

  #simple(): void {
    const command: Command = { kind: "command", assignments: [], words: [] };
    const { assignments, words } = command;
    const start = this.position;
    // Before what is inside it, and so that a later mistake cannot hide it.
    this.scope.steps.push(command);
    for (; ; this.skipBlanks()) {
      if (this.redirection()) continue;
      const isAssignment = this.peek(ASSIGNMENT) !== undefined;
      if (words.length === 0 && !isAssignment && this.peek(/\w+(?:\[|\+?\\\n)/y)) {
        throw new Unparsed("an unusual assignment");
      }
      const word = this.word();
      if (!word) break;
      const whole = isAssignment && word.text.endsWith("=") && this.takes("(") ? this.#array(word) : word;
      (isAssignment && words.length === 0 ? assignments : words).push(whole);
    }
    if (this.position === start) throw new Unparsed("a syntax error");
    const program = words[0]?.text ?? "";
    if (KEYWORD.test(program) && !(program === "time" && words[1]?.text.startsWith("-"))) {
      this.scope.steps.push(unknown(`an unusual use of ${program}`));
    }
    if (words.length === 1 && assignments.length === 0 && this.take(/\([ \t]*\)/y)) {
      words.length = 0;
      this.#functionBody();
    }
  }

  #array({ text }: Word): Word {
    for (this.skipLines(); !this.takes(")"); this.skipLines()) {
      if (this.peek(/\[(?![\w"-]+\]=)/y)) throw new Unparsed("an unusual assignment");
      this.requiredWord();
    }
    if (this.peek(/[^ \t\n;&|)]/y)) throw new Unparsed("an unusual assignment");
    return literal(text + GAP);
  }
}
