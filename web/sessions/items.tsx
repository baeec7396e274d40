import { memo } from "react";
import { printableLine } from "../../src/base/control-characters.ts";
import { formatPrice, formatTokens } from "../../src/display/figures.ts";
import type { Usage } from "../../src/sdk/generated/shapes.ts";
import { outcomeOf } from "../approvals/outcome.tsx";
import { LiveQuestion, PastQuestion } from "../approvals/question.tsx";
import { Status } from "../parts/badge.tsx";
import { Disclosure } from "../parts/disclosure.tsx";
import { Problem } from "../parts/states.tsx";
import { Markdown } from "../text/markdown.tsx";
import { prose } from "../text/plain.tsx";
import { ToolCall } from "./tool-call.tsx";
import type { Item } from "./transcript.ts";

export const ItemView = memo(({ item }: { item: Item }) => {
  switch (item.kind) {
    case "prompt":
      return <p className="prompt">{item.text ? prose(item.text) : <em>The prompt was not kept.</em>}</p>;
    case "text":
      return (
        <div className="speech">
          <Markdown text={item.text} />
          {item.isCut && <p className="quiet">This reply broke off.</p>}
        </div>
      );
    case "reasoning":
      return (
        <Disclosure className="reasoning" summary="Thinking" content={() => <Markdown text={item.text} />} />
      );
    case "call":
      return <ToolCall item={item} />;
    case "question": {
      const { question, closing } = item;
      if (!closing) return <LiveQuestion id={question.id} />;
      const answer = closing.type === "approval_answered" ? closing.answer : undefined;
      return <PastQuestion question={question} outcome={outcomeOf(question.kind, answer)} />;
    }
    case "note":
      return <p className={`note ${item.tone}`}>{printableLine(item.text)}</p>;
    case "end":
      return (
        <div className="turn-end">
          <p>
            <Status of={item.result.status} /> <span className="quiet">{usageText(item.result.usage)}</span>
          </p>
          {item.result.error && <Problem {...item.result.error} />}
        </div>
      );
  }
});

function usageText(usage: Usage): string {
  const tokens = `${formatTokens(usage.inputTokens)} tokens in, ${formatTokens(usage.outputTokens)} out`;
  return `${tokens} · ${formatPrice(usage.costUsd, usage.estimated)}`;
}
