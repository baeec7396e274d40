import { LIMITS } from "../../base/limits.ts";
import { type Body, type Bundle, kindOf, type StepKind, type Workflow } from "./types.ts";

const TEXT_CHARACTERS = 80;

const SHAPES: Partial<Record<StepKind, [string, string]>> = {
  model: ["(", ")"],
  agent: ["(", ")"],
  human: ["{{", "}}"],
  wait: ["([", "])"],
  workflow: ["[[", "]]"],
};

/** A flowchart. Each sub-workflow is drawn once, however many steps call it. Nodes have ids of their own. */
export function mermaidOf({ root, children }: Bundle): string {
  const ids = new Map(Object.keys(children).map((name, index) => [name, `w${index}`]));
  // Mermaid puts a node in the first subgraph that names it, so edges stay outside them all.
  const edges: string[] = [];

  function drawWorkflow({ definition: { steps } }: Workflow, prefix = ""): string[] {
    const nodes = new Map(steps.map(({ id }, index) => [id, `${prefix}s${index}`]));
    return steps.flatMap((step) => {
      const node = nodes.get(step.id) as string;
      for (const id of step.needs ?? []) edges.push(`${nodes.get(id)} --> ${node}`);
      return drawBody(step, node, step.id);
    });
  }

  function drawBody(body: Body, node: string, id?: string): string[] {
    const [open, close] = SHAPES[kindOf(body)] ?? ["[", "]"];
    const lines = [`${node}${open}${label([...(id ? [id] : []), ...factsOf(body)])}${close}`];
    if (body.workflow) edges.push(`${node} -. runs .-> ${ids.get(body.workflow.name)}`);
    if (body.do) edges.push(`${node} -. each .-> ${node}d`);
    if (body.compensate) edges.push(`${node} -. undone by .-> ${node}c`);
    return [
      ...lines,
      ...(body.do ? drawBody(body.do, `${node}d`) : []),
      ...(body.compensate ? drawBody(body.compensate, `${node}c`) : []),
    ];
  }

  const own = drawWorkflow(root);
  const subgraphs = Object.entries(children).flatMap(([name, child]) => [
    `subgraph ${ids.get(name)}[${label([`workflow ${name}`])}]`,
    ...indented(drawWorkflow(child, ids.get(name))),
    "end",
  ]);
  return `${["flowchart TD", ...indented([...own, ...subgraphs, ...edges])].join("\n")}\n`;
}

function indented(lines: string[]): string[] {
  return lines.map((line) => `  ${line}`);
}

function factsOf(body: Body): string[] {
  const facts = [`${kindOf(body)} ${subjectOf(body)}`];
  if (body.if !== undefined) facts.push(`if ${bare(body.if)}`);
  if (body.for_each === undefined) return facts;
  const { max_items = LIMITS.defaultItems, max_concurrent = LIMITS.defaultConcurrentItems } = body;
  facts.push(`up to ${max_items} items, ${max_concurrent} at once`);
  if (body.max_total_cost_usd) facts.push(`at most ${body.max_total_cost_usd} USD`);
  if (body.max_total_tokens) facts.push(`at most ${body.max_total_tokens} tokens`);
  return facts;
}

function subjectOf({ tool, agent, workflow, model, wait, for_each }: Body): string {
  if (wait) return Object.entries(wait).flat().map(bare).join(" ");
  if (for_each) return Array.isArray(for_each) ? `of ${for_each.length}` : bare(for_each);
  return (tool ?? agent ?? workflow)?.name ?? model?.model ?? "";
}

function bare(value: string | number | boolean): string {
  return String(value)
    .replaceAll("${{", "")
    .replace(/\}\}\s*$/, "");
}

function label(lines: string[]): string {
  return `"${lines.map(asText).join("<br/>")}"`;
}

/**
 * Even in quotes Mermaid reads HTML, Markdown, directives, icons and maths, and takes any line with `direction TB`
 * for that statement. So all but a few plain characters become entities.
 */
function asText(text: string): string {
  const characters = [...text.trim().replace(/\s+/g, " ")];
  const shown =
    characters.slice(0, TEXT_CHARACTERS).join("") + (characters.length > TEXT_CHARACTERS ? "…" : "");
  return shown.replace(
    /[^\p{L}\p{N} .,()'/=+?…_-]|(?<![a-z\d])_|_(?![a-z\d])|(?<=direction) /giu,
    (character) => `#${character.codePointAt(0)};`,
  );
}
