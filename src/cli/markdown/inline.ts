import type { MarkedToken, Token, Tokens } from "marked";
import { withEntitiesRead } from "../../display/markdown.ts";
import { splitLines } from "../lines/split.ts";
import { type Line, type Span, type Style, styled } from "../terminal.ts";
import { inlineTokens } from "./lexer.ts";

const EMPHASES = { strong: "bold", em: "italic", del: "struck" } as const;

function spanOf(text: string, styles: readonly Style[]): Span {
  return styles.length > 0 ? styled(styles, text) : text;
}

/** Text with its emphasis, code and links. Its own line breaks are kept, as people expect of a chat. */
export function inlineLines(text: string, styles: readonly Style[] = []): Line[] {
  return splitLines(spansOf(inlineTokens(text), styles));
}

function spansOf(tokens: readonly Token[], styles: readonly Style[]): Span[] {
  return (tokens as MarkedToken[]).flatMap((token) => {
    switch (token.type) {
      case "strong":
      case "em":
      case "del":
        // "~5 to ~10" is far more often a guess than a deletion.
        if (/^~[^~]/.test(token.raw)) return spanOf(token.raw, styles);
        return spansOf(token.tokens, [...styles, EMPHASES[token.type]]);
      case "codespan":
        return spanOf(token.text, [...styles, "cyan"]);
      case "link":
      case "image":
        return linkSpans(token, styles);
      case "br":
        return "\n";
      case "escape":
        return spanOf(token.text, styles);
      case "text":
        return spanOf(withEntitiesRead(token.raw), styles);
      default:
        return /^<br ?\/?>$/i.test(token.raw) ? "\n" : spanOf(token.raw, styles);
    }
  });
}

/** The address is always shown, so that a label cannot hide where a link leads. */
function linkSpans(link: Tokens.Link | Tokens.Image, styles: readonly Style[]): Span[] {
  const look: Style[] = [...styles, "blue", "underline"];
  const isBare = !link.raw.endsWith(")") || link.text === link.href;
  if (isBare || link.text === "") return [spanOf(link.text || link.href, look)];
  const title = link.title ? ` "${link.title}"` : "";
  return [...spansOf(link.tokens, look), styled("dim", ` (${link.href}${title})`)];
}
