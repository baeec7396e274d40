import { useEffect, useState } from "react";
import { Link } from "wouter";
import { formatDuration } from "../../src/display/figures.ts";
import type { GraphNode, RunStep, StepDetail } from "../../src/sdk/generated/shapes.ts";
import { hasCode } from "../api/failure.ts";
import { useRead } from "../api/queries.ts";
import { Status } from "../parts/badge.tsx";
import { Field, Form } from "../parts/form.tsx";
import { Loaded, Notice, Problem } from "../parts/states.tsx";
import { Terms } from "../parts/terms.tsx";
import { Time } from "../parts/time.tsx";
import { CapMeter, formatCap } from "../spend/caps.tsx";
import { asText, Fields, Name, Printed } from "../text/plain.tsx";
import { ItemsMeter } from "./graph.tsx";

export function StepDefinition({ node }: { node: GraphNode }) {
  const body = (inner?: GraphNode) => inner && `${inner.kind} ${inner.subject}`;
  const { maxItems, maxConcurrent, maxTotalCostUsd, maxTotalTokens } = node.ceilings ?? {};
  const ceilings = node.ceilings && [
    `${maxItems} items`,
    `${maxConcurrent} at once`,
    maxTotalCostUsd && formatCap("max_cost_usd", maxTotalCostUsd),
    maxTotalTokens && formatCap("max_tokens", maxTotalTokens),
  ];
  return (
    <Terms
      of={{
        Does: body(node),
        About: node.description,
        Needs: node.needs.join(", "),
        If: node.if,
        "For each": body(node.do),
        "At most": ceilings?.filter(Boolean).join(", "),
        "Undone by": body(node.compensate),
      }}
    />
  );
}

interface PanelProps {
  run: string;
  path: string;
  /** A finished item of a fan-out is not in the run's tree. */
  step: RunStep | undefined;
  node: GraphNode | undefined;
  /** The run has not ended. */
  isLive: boolean;
  onChoose(path: string): void;
}

export function StepPanel({ run, path, step, node, isLive, onChoose }: PanelProps) {
  const hasBegun = step?.state !== "pending";
  const detail = useRead("getStep", { params: { id: run }, query: { step: path } }, { isWanted: hasBegun });
  const { refetch } = detail;
  const stage = `${step?.state} ${step?.attempt} ${isLive}`;
  // biome-ignore lint/correctness/useExhaustiveDependencies: it is read again whenever it has moved on
  useEffect(() => {
    if (hasBegun) void refetch();
  }, [stage, hasBegun, refetch]);
  const parent = path.replace(/[/[:][^/[:]*$/, "");
  return (
    <div className="panel stack">
      <p className="facts">
        <Status of={step?.state ?? detail.data?.outcome?.status ?? "pending"} />
        {step && <Timing step={step} />}
        {step?.child && <Link href={`/sessions/${step.child}`}>Its session</Link>}
        {parent !== path && (
          <button type="button" onClick={() => onChoose(parent)}>
            Up to <Name text={parent} />
          </button>
        )}
      </p>
      {node && <StepDefinition node={node} />}
      {step?.items && <FanOut step={step} items={step.items} onChoose={onChoose} />}
      {step?.steps && <InnerSteps steps={step.steps} onChoose={onChoose} />}
      {hasBegun && !hasCode(detail.error, "not_found") ? (
        <Loaded from={detail}>{(read) => <InAndOut detail={read} />}</Loaded>
      ) : (
        <p className="quiet">It has not begun. Its input and output appear here when it does.</p>
      )}
    </div>
  );
}

function Timing({ step: { attempt, startedAt, endedAt, waiting } }: { step: RunStep }) {
  return (
    <>
      {attempt > 1 && <span>Attempt {attempt}</span>}
      {startedAt && endedAt && (
        <span>Took {formatDuration(Date.parse(endedAt) - Date.parse(startedAt))}</span>
      )}
      {waiting?.signal && <Name text={`Waits for the signal ${waiting.signal}`} />}
      {waiting?.until && (
        <span>
          Goes on <Time at={waiting.until} />
        </span>
      )}
    </>
  );
}

type FanOutProps = Pick<PanelProps, "onChoose"> & { step: RunStep; items: NonNullable<RunStep["items"]> };

function FanOut({ step: { path, ceilings, spent }, items, onChoose }: FanOutProps) {
  const [index, setIndex] = useState("0");
  const ceiling = (label: string, setting: string, used = 0, cap?: number) =>
    cap !== undefined && <CapMeter label={label} setting={setting} spent={used} cap={cap} />;
  return (
    <>
      <ItemsMeter items={items} />
      {ceiling("Cost ceiling", "max_cost_usd", spent?.costUsd, ceilings?.maxTotalCostUsd)}
      {ceiling("Token ceiling", "max_tokens", spent?.tokens, ceilings?.maxTotalTokens)}
      {items.total > 0 && (
        <Form className="field-row" onSubmit={() => onChoose(`${path}[${index}]`)}>
          <Field label={`Item, from 0 to ${items.total - 1}`}>
            <input
              type="number"
              required
              min={0}
              max={items.total - 1}
              value={index}
              onChange={(event) => setIndex(event.target.value)}
            />
          </Field>
          <button type="submit">Show item</button>
        </Form>
      )}
    </>
  );
}

export function InnerSteps({ steps, onChoose }: { steps: readonly RunStep[]; onChoose(path: string): void }) {
  return (
    <ul className="inner-steps">
      {steps.map(({ path, state }) => (
        <li key={path}>
          <button type="button" onClick={() => onChoose(path)}>
            <Name text={path} /> <Status of={state} />
          </button>
        </li>
      ))}
    </ul>
  );
}

function InAndOut({ detail: { kind, input, inputCut, outcome } }: { detail: StepDetail }) {
  return (
    <>
      <h3>Input</h3>
      {input ? (
        <Fields of={input} />
      ) : (
        <p className="quiet">
          {kind === "for_each" ? "Each item has its own." : "It has none, or none was kept."}
        </p>
      )}
      {inputCut && <p className="quiet">Some of it was too long to keep.</p>}
      <h3>Output</h3>
      {outcome?.error && (
        <Notice tone="warning">
          <Problem {...outcome.error} />
        </Notice>
      )}
      {outcome ? <Printed text={asText(outcome.output)} /> : <p className="quiet">None yet.</p>}
    </>
  );
}
