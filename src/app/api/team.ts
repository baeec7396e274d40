import * as z from "zod";
import { keyName } from "../../access/keys.ts";
import { section } from "../../base/config/fields.ts";
import { dollars } from "../../policy/schema.ts";
import { changeCap, reportPeople } from "../team/people.ts";
import { byId } from "./fields.ts";
import { Bytes, operation } from "./operation.ts";

const anchors = () => import("../team/anchors.ts");

const JSON_LINES = "application/jsonl";

const personResource = z.object({
  name: z.string().describe("The name that their keys share."),
  project: z.string(),
  daily_cost_usd: z.number().nullable().describe("Their own cap. Those of the policy hold as well."),
  spent_today_usd: z.number().describe("Through the team gateway, since midnight UTC."),
});

const anchorResource = z.object({
  id: z.string(),
  project: z.string(),
  person: z.string(),
  installation: z.string(),
  status: z.enum(["active", "conflict", "retired"]),
  key: z.string().describe("The id of the key that signs the trail."),
  public_key: z.string(),
  checkpoints: z.int(),
  last_seq: z.int(),
  conflict: z
    .object({ at: z.string(), reason: z.string(), line: z.string().nullable() })
    .nullable()
    .describe("The first thing sent that did not continue the trail."),
  created_at: z.string(),
  updated_at: z.string(),
  retired_at: z.string().nullable(),
});

export const TEAM_OPERATIONS = {
  listPeople: operation({
    method: "GET",
    path: "/api/people",
    summary: "List those whose keys may use the team gateway, with their caps and what they spent today.",
    permission: "read",
    result: z.object({ data: z.array(personResource) }),
    handle: async ({ service, caller }) => ({ data: await reportPeople(service.app.store, caller.tenant) }),
  }),
  updatePerson: operation({
    method: "PATCH",
    path: "/api/people/{name}",
    summary: "Set a person's daily cap at the team gateway. It holds from their next call.",
    permission: "administer",
    params: z.object({ name: keyName }),
    body: section({ daily_cost_usd: dollars.nullable().describe("Null removes it.") }),
    result: personResource,
    handle: ({ service, caller, params, body }) =>
      changeCap(service.appFor(caller), { tenant: caller.tenant, person: params.name }, body.daily_cost_usd),
  }),
  listAnchors: operation({
    method: "GET",
    path: "/api/anchors",
    summary: "List the trails whose checkpoints people have sent.",
    permission: "administer",
    result: z.object({ data: z.array(anchorResource) }),
    async handle({ service, caller }) {
      const { listAnchors, showAnchor } = await anchors();
      return { data: (await listAnchors(service.app.store, caller.tenant)).map(showAnchor) };
    },
  }),
  exportAnchor: operation({
    method: "GET",
    path: "/api/anchors/{id}/export",
    summary: "Read a trail's checkpoints as JSON Lines, as an anchor folder would hold them.",
    permission: "administer",
    params: byId,
    givesBytes: JSON_LINES,
    async handle({ service: { app }, caller, params }) {
      const { exportAnchor, fileNameOf, getAnchor } = await anchors();
      const anchor = await getAnchor(app.store, params.id, caller.tenant);
      const headers = { "content-disposition": `attachment; filename="${fileNameOf(anchor)}"` };
      return new Bytes(exportAnchor(app.store, anchor), JSON_LINES, headers);
    },
  }),
  retireAnchor: operation({
    method: "POST",
    path: "/api/anchors/{id}/retire",
    summary: "Close a trail, so that its installation can begin another. Its checkpoints are kept.",
    permission: "administer",
    params: byId,
    result: anchorResource,
    async handle({ service, caller, params }) {
      const { getAnchor, retireAnchor, showAnchor } = await anchors();
      const anchor = await getAnchor(service.app.store, params.id, caller.tenant);
      return showAnchor(await retireAnchor(service.appFor(caller), anchor));
    },
  }),
};
