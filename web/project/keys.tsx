import { DAY_MS } from "../../src/base/day.ts";
import { useMe } from "../access/me.ts";
import { type ItemOf, useList, useWrite } from "../api/queries.ts";
import { Status } from "../parts/badge.tsx";
import { DangerButton } from "../parts/dialog.tsx";
import { useDraft } from "../parts/draft.ts";
import { Check, Field, Form, Select } from "../parts/form.tsx";
import { Listing } from "../parts/listing.tsx";
import { Page, Section } from "../parts/page.tsx";
import { Empty, Notice, Trouble } from "../parts/states.tsx";
import { Time } from "../parts/time.tsx";
import { Name } from "../text/plain.tsx";
import { People } from "./people.tsx";

type Key = ItemOf<"listKeys">;
type Role = Key["roles"][number];

const LIVES = [
  ["1", "In a day"],
  ["30", "In 30 days"],
  ["365", "In a year"],
  ["", "Never"],
] as const;
const ROLES: Record<Role, string> = {
  viewer: "reads sessions, diffs, spending and the audit trail",
  runner: "starts and stops sessions, runs and sandboxes",
  approver: "answers approvals",
  editor: "applies diffs, and changes definitions",
  gateway: "calls models from a laptop, and sends its audit checkpoints",
  admin: "does all of that, and manages keys and policy",
};
const BLANK = { name: "", roles: ["viewer"] as Role[], days: "30" };

export function KeyList() {
  const me = useMe();
  const keys = useList("listKeys", {}, { after: (last) => last?.id });
  const revoking = useWrite("revokeKey");
  const revoke = ({ id, name, status }: Key) =>
    status === "active" && (
      <DangerButton
        label="Revoke"
        question="Revoke this key?"
        onConfirm={() => revoking.mutate({ params: { id } })}
      >
        <Name text={name} /> stops working at once, and for good.{" "}
        {id === me.keyId && "You are signed in with it."}
      </DangerButton>
    );
  return (
    <Page title="Keys">
      <Trouble error={revoking.error} />
      <Listing
        label="Keys"
        from={keys}
        keyOf={({ id }) => id}
        empty={<Empty title="There are no keys.">Make one below.</Empty>}
        columns={[
          {
            title: "Name",
            kind: "main",
            cell: ({ id, name }) => (
              <>
                <Name text={name} /> <code className="quiet">{id}</code>
              </>
            ),
          },
          { title: "Roles", cell: ({ roles }) => roles.join(", ") },
          { title: "Status", cell: ({ status }) => <Status of={status} /> },
          { title: "Last used", cell: ({ lastUsedAt }) => (lastUsedAt ? <Time at={lastUsedAt} /> : "never") },
          { title: "Expires", cell: ({ expiresAt }) => (expiresAt ? <Time at={expiresAt} /> : "never") },
          { title: "Action", cell: revoke },
        ]}
      />
      <People />
      <Section title="A new key">
        <NewKey />
      </Section>
    </Page>
  );
}

function NewKey() {
  const [draft, setDraft] = useDraft("new-key", BLANK);
  const { name, roles, days } = draft;
  const making = useWrite("createKey", () => setDraft(undefined));
  const setRole = (role: Role, isGiven: boolean) =>
    setDraft({ ...draft, roles: isGiven ? [...roles, role] : roles.filter((other) => other !== role) });
  function make() {
    const expiresAt = days === "" ? null : new Date(Date.now() + Number(days) * DAY_MS).toISOString();
    making.mutate({ body: { name, roles, expiresAt } });
  }
  return (
    <Form className="form panel" onSubmit={make} isBusy={making.isPending}>
      <div className="field-row">
        <Field label="Name">
          <input
            required
            value={name}
            onChange={(event) => setDraft({ ...draft, name: event.target.value })}
          />
        </Field>
        <Select
          label="Expires"
          value={days}
          options={LIVES}
          onChange={(chosen) => setDraft({ ...draft, days: chosen })}
        />
      </div>
      {(Object.keys(ROLES) as Role[]).map((role) => (
        <Check key={role} isChecked={roles.includes(role)} onChange={(isGiven) => setRole(role, isGiven)}>
          <strong>{role}</strong> <span className="quiet">{ROLES[role]}</span>
        </Check>
      ))}
      <Trouble error={making.error} />
      {making.data && (
        <Notice tone="good">
          <Field label="The new key" hint="Copy it now. It is shown only this once.">
            <input readOnly size={60} value={making.data.key} onFocus={(event) => event.target.select()} />
          </Field>
        </Notice>
      )}
      <div className="actions">
        <button type="submit" className="primary">
          Make key
        </button>
      </div>
    </Form>
  );
}
