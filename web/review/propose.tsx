import { useState } from "react";
import { count, listSome } from "../../src/base/wording.ts";
import type { Body, Result } from "../../src/sdk/api.ts";
import { useWrite } from "../api/queries.ts";
import { Dialog } from "../parts/dialog.tsx";
import { Check, Field, Form } from "../parts/form.tsx";
import { Notice, Trouble } from "../parts/states.tsx";
import { Name } from "../text/plain.tsx";

export type Selection = Required<Pick<Body<"createBranch">, "digest" | "hunks" | "accept">>;
export type Proposed = Result<"createBranch"> | Result<"openPullRequest">;

interface ProposeProps {
  id: string;
  selection: Selection;
  onDone(made: Proposed): void;
  onClose(): void;
}

/** It stays open after a failure, so that the same request can be made again. */
export function ProposeDialog({ id, selection, onDone, onClose }: ProposeProps) {
  const [branch, setBranch] = useState(`paddock/${id}`);
  const [title, setTitle] = useState("");
  const [base, setBase] = useState("");
  const [draft, setDraft] = useState(false);
  const branching = useWrite("createBranch", onDone);
  const opening = useWrite("openPullRequest", onDone);

  function submit(button: HTMLButtonElement | undefined) {
    const [params, body] = [{ id }, { ...selection, branch }];
    for (const write of [branching, opening]) write.reset();
    if (button?.value === "branch") return branching.mutate({ params, body });
    const more = { title: title.trim() || undefined, base: base.trim() || undefined, draft };
    opening.mutate({ params, body: { ...body, ...more } });
  }

  return (
    <Dialog title={`Propose ${count(selection.hunks.length, "hunk")}`} onClose={onClose}>
      <Form onSubmit={submit} isBusy={branching.isPending || opening.isPending}>
        <p>The changes go on a new branch. The workspace's files stay as they are.</p>
        <Field label="Branch">
          <input required value={branch} onChange={(event) => setBranch(event.target.value)} />
        </Field>
        <Field label="Title" hint="By default, the task's first line.">
          <input value={title} onChange={(event) => setTitle(event.target.value)} />
        </Field>
        <Field label="Base" hint="By default, the branch that the workspace tracks.">
          <input value={base} onChange={(event) => setBase(event.target.value)} />
        </Field>
        <Check isChecked={draft} onChange={setDraft}>
          Open it as a draft
        </Check>
        <Trouble error={branching.error ?? opening.error} />
        <div className="actions">
          <button type="submit" className="primary">
            Open pull request
          </button>
          <button type="submit" value="branch">
            Only make the branch
          </button>
          <button type="button" onClick={onClose}>
            Go back
          </button>
        </div>
      </Form>
    </Dialog>
  );
}

export function ProposedNotice({ made }: { made: Proposed }) {
  const rest = made.hunksLeft > 0 ? ` Still staged: ${count(made.hunksLeft, "hunk")}.` : "";
  return (
    <Notice tone="good">
      <Name text={`The branch ${made.branch} has ${count(made.applied.length, "file")}.${rest}`} />
      {made.commitsLost && <Name text={`The agent's own commits were not kept: ${made.commitsLost}.`} />}
      {made.withheld.length > 0 && (
        <Name text={`Left out of the agent's commits: ${listSome(made.withheld)}.`} />
      )}
      {"url" in made && (
        <a href={made.url} target="_blank" rel="noreferrer">
          Pull request {made.number}
        </a>
      )}
    </Notice>
  );
}
