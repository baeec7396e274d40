import { Unparsed } from "./scanner.ts";
import { isKnown } from "./word.ts";
import { WordReader } from "./word-reader.ts";

const OPERATOR = /&>>?|\d*(?:<<<|<<-?|<[>&]|>[>&|]|[<>](?!\())/y;
const NOT_A_FILE = /^\/dev\/(null|stdout|stderr)$/;

interface HereDocument {
  delimiter: string;
  expands: boolean;
  stripsTabs: boolean;
}

export abstract class RedirectionReader extends WordReader {
  /** Those whose text begins after the next line feed. */
  protected documents: HereDocument[] = [];
  protected inSubstitution = false;

  protected abstract innerDocument(text: string): void;

  /** Reads one redirection, if one begins here. */
  protected redirection(): boolean {
    if (this.peek(/\{\w+\}[<>]/y)) throw new Unparsed("a redirection that sets a variable");
    const operator = this.take(OPERATOR)?.replace(/^\d+/, "");
    if (operator === undefined) return false;
    this.skipBlanks();
    // Bash ends the word at this dash, so that `>&-rm` runs rm.
    if (operator.endsWith("&") && this.takes("-")) return true;
    const start = this.position;
    const target = this.requiredWord();
    const spelling = this.source.slice(start, this.position);
    if (operator === "<<" || operator === "<<-") {
      if (!isKnown(target) || /[$\n]/.test(spelling)) throw new Unparsed("an unusual here-document");
      const expands = spelling === target.text;
      this.documents.push({ delimiter: target.text, expands, stripsTabs: operator === "<<-" });
    } else if (operator.includes(">")) {
      const isDescriptor = operator === ">&" && /^\d+-?$/.test(target.text);
      // Bash expands the name after `>&` a second time.
      if (operator === ">&" && /[$`<>\0]/.test(target.text)) throw new Unparsed("an unusual redirection");
      if (operator.startsWith("&") && this.peek(/[ \t]*[^ \t\n;&|)]/y)) this.onlyInBash("&>");
      if (!isDescriptor && !NOT_A_FILE.test(target.text)) this.scope.steps.push({ kind: "write", target });
    }
    return true;
  }

  /** Skips blanks, comments and line feeds, and the here-documents that follow those. */
  protected skipLines(): void {
    for (this.skipBlanks(); this.takes("\n"); this.skipBlanks()) {
      for (const document of this.documents.splice(0)) this.#document(document);
    }
  }

  #document({ delimiter, expands, stripsTabs }: HereDocument): void {
    let text = "";
    while (this.next !== "") {
      const spelt = this.take(expands ? /(?:[^\n\\]|\\.?)*/sy : /[^\n]*/y) ?? "";
      this.takes("\n");
      const joined = spelt.replaceAll("\\\n", "");
      const line = stripsTabs ? joined.replace(/^\t+/, "") : joined;
      if (line === delimiter) {
        if (joined !== spelt) break;
        if (expands) this.nested(() => this.innerDocument(text));
        return;
      }
      // Inside `$(…)`, some versions of bash end the document at such a line.
      if (this.inSubstitution && line.startsWith(delimiter) && line.includes(")")) break;
      text += `${spelt}\n`;
    }
    throw new Unparsed("a here-document with no clear end");
  }
}
