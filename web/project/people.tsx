import { useState } from "react";
import { formatDollars } from "../../src/display/figures.ts";
import type { Result } from "../../src/sdk/api.ts";
import { REFRESH_MS, useRead, useWrite } from "../api/queries.ts";
import { Field, Form, Select } from "../parts/form.tsx";
import { Section } from "../parts/page.tsx";
import { Loaded, Trouble } from "../parts/states.tsx";
import { CapMeter } from "../spend/caps.tsx";
import { Name } from "../text/plain.tsx";

type Person = Result<"listPeople">["data"][number];

export function People() {
  const people = useRead("listPeople", {}, { everyMs: REFRESH_MS.slow });
  return (
    <Section title="Today at the team gateway">
      <Loaded from={people}>
        {({ data }) => (
          <div className="panel stack">
            {data.map((person) => (
              <Spent key={person.name} person={person} />
            ))}
            <CapForm names={data.map(({ name }) => name)} />
          </div>
        )}
      </Loaded>
    </Section>
  );
}

function Spent({ person: { name, dailyCostUsd, spentTodayUsd } }: { person: Person }) {
  if (dailyCostUsd === null) {
    return (
      <p className="meter meter-words">
        <Name text={name} />
        <span>{formatDollars(spentTodayUsd)}, with no cap</span>
      </p>
    );
  }
  return (
    <CapMeter
      label={<Name text={name} />}
      setting="daily_cost_usd"
      spent={spentTodayUsd}
      cap={dailyCostUsd}
    />
  );
}

function CapForm({ names }: { names: string[] }) {
  const [chosen, setChosen] = useState<string>();
  const [dollars, setDollars] = useState("");
  const setting = useWrite("updatePerson");
  const name = chosen ?? names[0] ?? "";
  const set = () =>
    setting.mutate({ params: { name }, body: { dailyCostUsd: dollars === "" ? null : Number(dollars) } });
  return (
    <Form className="form" onSubmit={set} isBusy={setting.isPending}>
      <div className="field-row">
        <Select label="Person" value={name} options={names} onChange={setChosen} />
        <Field label="Dollars a day" hint="Leave it empty for no cap.">
          <input
            type="number"
            min={0}
            step="any"
            value={dollars}
            onChange={(event) => setDollars(event.target.value)}
          />
        </Field>
      </div>
      <Trouble error={setting.error} />
      <div className="actions">
        <button type="submit">Set cap</button>
      </div>
    </Form>
  );
}
