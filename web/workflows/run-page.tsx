import { useRef } from "react";
import { Link, useParams } from "wouter";
import { formatPrice } from "../../src/display/figures.ts";
import type { Graph, RunStatus, RunStep } from "../../src/sdk/generated/shapes.ts";
import { useMay } from "../access/me.ts";
import { REFRESH_MS, useRead, useWrite } from "../api/queries.ts";
import { LiveQuestion } from "../approvals/question.tsx";
import { Status } from "../parts/badge.tsx";
import { DangerButton } from "../parts/dialog.tsx";
import { Page, Section } from "../parts/page.tsx";
import { useParameter } from "../parts/parameter.ts";
import { Empty, Loaded, Notice, Problem, Trouble } from "../parts/states.tsx";
import { Time } from "../parts/time.tsx";
import { ReviewLink } from "../review/review-link.tsx";
import { CapMeter } from "../spend/caps.tsx";
import { asText, Name, Printed } from "../text/plain.tsx";
import { StepGraph } from "./graph.tsx";
import { InnerSteps, StepPanel } from "./step-panel.tsx";

export function RunPage() {
  const { id } = useParams<{ id: string }>();
  const may = useMay();
  // A run's status costs the same however many steps it has done. Its log does not.
  const run = useRead(
    "getRun",
    { params: { id } },
    { everyMs: (read) => (read?.endedAt ? REFRESH_MS.slow : REFRESH_MS.live) },
  );
  const graph = useRead("getRunGraph", { params: { id } }, { isWanted: run.data !== undefined });
  const cancelling = useWrite("cancelRun");
  const resuming = useWrite("resumeRun");
  const { data } = run;
  const hasFailed = data?.status === "failed" || data?.status === "limit";
  const actions = data && may("run") && (
    <>
      {(hasFailed || data.stalled || data.status === "paused") && (
        <button type="button" onClick={() => resuming.mutate({ params: { id }, body: { retry: hasFailed } })}>
          {hasFailed ? "Retry" : "Resume"}
        </button>
      )}
      {!data.endedAt && !data.cancelRequested && (
        <DangerButton
          label="Cancel run"
          question="Cancel this run?"
          onConfirm={() => cancelling.mutate({ params: { id }, body: {} })}
        >
          Its steps are stopped, and those that have a compensation are undone.
        </DangerButton>
      )}
    </>
  );
  return (
    <Page
      title={data ? `${data.workflow} ${id}` : "Run"}
      about={data && <RunFacts run={data} />}
      actions={actions}
    >
      <Trouble error={cancelling.error ?? resuming.error} />
      <Loaded from={run}>
        {(read) => (
          <>
            <Standing run={read} />
            <Loaded from={graph}>{(drawn) => <Progress run={read} graph={drawn} />}</Loaded>
          </>
        )}
      </Loaded>
    </Page>
  );
}

function RunFacts({
  run: { status, usage, createdAt, trigger, workflow, cancelRequested, endedAt },
}: {
  run: RunStatus;
}) {
  const may = useMay();
  return (
    <>
      <Status of={status} />
      {cancelRequested && !endedAt && <span>Being cancelled</span>}
      <span>
        Started <Time at={createdAt} /> {trigger && <Name text={`by ${trigger}`} />}
      </span>
      <strong className="cost">{formatPrice(usage.costUsd, usage.estimated)}</strong>
      {(may("review") || may("run")) && (
        <Link href={`/workflows/${encodeURIComponent(workflow)}`}>Its workflow</Link>
      )}
    </>
  );
}

/** What the run needs of a person, and what it has for one. */
function Standing({ run }: { run: RunStatus }) {
  const problem = run.stalled ?? run.error;
  // A question that is answered stays, and says by whom.
  const asked = useRef(new Set<string>()).current;
  for (const { id } of run.approvals) asked.add(id);
  return (
    <>
      {problem && (
        <Notice tone="warning">
          <Problem {...problem} />
        </Notice>
      )}
      {asked.size > 0 && (
        <div className="tiles questions">
          {[...asked].map((id) => (
            <LiveQuestion key={id} id={id} />
          ))}
        </div>
      )}
      {run.openApprovals > run.approvals.length && (
        <p className="quiet">{run.openApprovals - run.approvals.length} more are waiting.</p>
      )}
      <ReviewLink of={`/runs/${run.id}`} stagedFiles={run.stagedFiles} />
      {run.children.map(({ id, stagedFiles }) => (
        <ReviewLink key={id} of={`/sessions/${id}`} stagedFiles={stagedFiles} />
      ))}
    </>
  );
}

function findStep(steps: readonly RunStep[], path: string): RunStep | undefined {
  for (const step of steps) {
    const found = step.path === path ? step : findStep(step.steps ?? [], path);
    if (found) return found;
  }
  return undefined;
}

function Progress({ run, graph }: { run: RunStatus; graph: Graph }) {
  const [chosen, choose] = useParameter("step");
  const compensations = run.compensations.steps;
  const step = findStep([...run.steps, ...compensations], chosen);
  return (
    <div className="run">
      <Section title="Steps">
        <StepGraph
          nodes={graph.steps}
          steps={run.steps}
          chosen={chosen.replace(/[/[:].*/, "")}
          onChoose={choose}
        />
        {run.budget.map(({ setting, value, spent, source }) => (
          <CapMeter
            key={setting}
            label={<Name text={`The run's cap (${source})`} />}
            setting={setting}
            spent={spent}
            cap={value}
          />
        ))}
        {compensations.length > 0 && <InnerSteps steps={compensations} onChoose={choose} />}
      </Section>
      <div className="stack">
        <Section title={chosen ? `Step ${chosen}` : "Step"}>
          {chosen ? (
            <StepPanel
              key={chosen}
              run={run.id}
              path={chosen}
              step={step}
              node={graph.steps.find(({ id }) => id === chosen)}
              isLive={!run.endedAt}
              onChoose={choose}
            />
          ) : (
            <Empty title="No step is chosen.">Choose one to see its input and its output.</Empty>
          )}
        </Section>
        {run.outputs && Object.keys(run.outputs).length > 0 && (
          <Section title="The run's outputs">
            <Printed text={asText(run.outputs)} />
          </Section>
        )}
      </div>
    </div>
  );
}
