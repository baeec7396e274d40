import { Link } from "wouter";
import { useMay } from "../access/me.ts";
import { useList, useRead } from "../api/queries.ts";
import { Listing } from "../parts/listing.tsx";
import { Page } from "../parts/page.tsx";
import { Empty, type Reading } from "../parts/states.tsx";
import type { Growing } from "../parts/table.tsx";
import { Name } from "../text/plain.tsx";
import { RunList } from "./run-list.tsx";
import { Triggers } from "./triggers.tsx";

/** A key that may only run is told just what it can start. */
function useWorkflows(): Reading<Array<{ name: string; description?: unknown }>> & Growing {
  const mayReview = useMay()("review");
  const defined = useList("listWorkflows", {}, { after: (last) => last?.name, isWanted: mayReview });
  const { data, error, refetch } = useRead("getChoices", {}, { isWanted: !mayReview });
  if (!mayReview) return { data: data?.workflows, error, refetch };
  return {
    ...defined,
    data: defined.data?.map(({ name, definition }) => ({ name, description: definition.description })),
  };
}

export function WorkflowList() {
  const may = useMay();
  const workflows = useWorkflows();
  return (
    <Page title="Workflows">
      <Listing
        label="Workflows"
        from={workflows}
        keyOf={({ name }) => name}
        empty={
          <Empty title="There are no workflows.">
            Add a file under .paddock/workflows where the server was started, or store one with PUT
            /api/workflows/NAME.
          </Empty>
        }
        columns={[
          {
            title: "Workflow",
            kind: "main",
            cell: ({ name }) => <Link href={`/workflows/${encodeURIComponent(name)}`}>{name}</Link>,
          },
          {
            title: "About",
            cell: ({ description }) => typeof description === "string" && <Name text={description} />,
          },
        ]}
      />
      {may("review") && <Triggers />}
      {may("read") && <RunList />}
    </Page>
  );
}
