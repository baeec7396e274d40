import type { ChatState } from "../../../app/chat/chat.ts";
import { count } from "../../../base/wording.ts";
import { formatDollars, formatTokens } from "../../../display/figures.ts";
import type { Usage } from "../../../events/schema.ts";
import { REPLAY_PREFIX } from "../../../models/model.ts";
import { clipLine, lineWidth } from "../../lines/wrap.ts";
import { type Line, named, type Span, styled } from "../../terminal.ts";
import { formatCost } from "../../views/format.ts";

const NEARLY_FULL = 80;
const FULL = 95;
const MODEL_COLUMNS_MIN = 8;

type Part = Span | false | undefined;

/** The fullest wording that fits. The model, the context and the cost are the last to go. */
export function statusLine(status: ChatState, columns: number): Line {
  const { agent, runtime, usage, stagedFiles } = status;
  const model = status.model?.startsWith(REPLAY_PREFIX) ? "scripted model" : (status.model ?? runtime);
  const name = model.slice(model.lastIndexOf("/") + 1);
  const who = [agent !== "default" && agent, runtime !== "native" && runtime !== model && runtime];
  const staged = (text: string) => stagedFiles > 0 && styled("green", text);
  const figures = [contextOf(status, " context"), styled("dim", formatCost(usage))];
  const brief = [contextOf(status, ""), styled("dim", briefCost(usage))];
  const alerts = alertsOf(status);
  const wordings = [
    joined([model, ...who].map(dimmed), figures, alerts, [staged(`${count(stagedFiles, "file")} staged`)]),
    joined([dimmed(name)], figures, alerts, [staged(`${stagedFiles} staged`)]),
    joined([dimmed(name)], brief, alerts, [staged(`${stagedFiles} staged`)]),
  ];
  const fitting = wordings.find((line) => lineWidth(line) <= columns);
  if (fitting) return fitting;

  const tails = [alerts, alerts.slice(0, 1), []].map((kept) => [...brief, ...kept].flatMap(afterSpace));
  const tail = tails.find((line) => columns - lineWidth(line) >= Math.min(name.length, MODEL_COLUMNS_MIN));
  const rest = tail ?? brief.flatMap(afterSpace);
  return clipLine([...clipLine([named(name, "dim")], columns - lineWidth(rest)), ...rest], columns);
}

/** The gravest first. */
function alertsOf({ sandboxed, mode }: ChatState): Span[] {
  return [
    ...(sandboxed ? [] : [styled(["bold", "red"], "no sandbox")]),
    ...(mode === "in_place" ? [styled(["bold", "yellow"], "in place")] : []),
    ...(mode === "read_only" ? [styled(["bold", "cyan"], "plan mode")] : []),
  ];
}

function contextOf({ contextUsed = 0, contextTokens }: ChatState, label: string): Part {
  if (!contextTokens) return contextUsed > 0 && styled("dim", formatTokens(contextUsed) + label);
  const percent = Math.min(100, Math.round((100 * contextUsed) / contextTokens));
  const warning = percent >= FULL ? "red" : "yellow";
  return styled(percent >= NEARLY_FULL ? warning : "dim", `${percent}%${label}`);
}

function briefCost({ cost_usd, estimated }: Usage): string {
  return cost_usd === null ? "$?" : (estimated ? "~" : "") + formatDollars(cost_usd);
}

function dimmed(text: string | false): Part {
  return text && named(text, "dim");
}

function afterSpace(part: Part): Span[] {
  return part ? [" ", part] : [];
}

function joined(...groups: Part[][]): Line {
  const spans = groups.flat().flatMap((part) => (part ? [styled("dim", " · "), part] : []));
  return spans.slice(1);
}
