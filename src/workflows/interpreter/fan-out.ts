import type { Json } from "../../base/json.ts";
import { LIMITS } from "../../base/limits.ts";
import type { Body } from "../definition/types.ts";
import { type ItemError, isFailure, type Outcome, WITHDRAWN } from "./outcome.ts";
import { ceilingsWith, type RunBody, type Site } from "./site.ts";

/** Starts the items in order, a few at a time, until they are done or the site's branch stops. */
export async function runItems(runBody: RunBody, body: Body, items: Json[], site: Site): Promise<Outcome> {
  const { max_total_cost_usd, max_total_tokens, max_concurrent = LIMITS.defaultConcurrentItems } = body;
  const { branch } = site;
  const each: Body = { retry: body.retry, ...body.do, on_error: body.on_error };
  const ceilings = ceilingsWith(site, site.at, { max_total_cost_usd, max_total_tokens });
  const within = { ...site, at: `${site.at}.do`, ceilings };
  const output: Json[] = new Array(items.length).fill(null);
  const errors: ItemError[] = [];
  let next = 0;

  async function work(): Promise<void> {
    while (next < items.length && !branch.isStopped) {
      const index = next++;
      const item = items[index];
      // V8 takes ten times as long to add fields after a leading spread.
      const scope = Object.assign({}, site.scope, { item, index, [body.as ?? "item"]: item });
      const outcome = await runBody(each, { ...within, step: `${site.step}[${index}]`, scope });
      output[index] = outcome.output;
      if (isFailure(outcome)) errors.push({ index, message: outcome.error.message });
      else for (const { message } of outcome.errors ?? []) errors.push({ index, message });
    }
  }
  await Promise.all(Array.from({ length: Math.min(max_concurrent, items.length) }, work));

  const failure = branch.failure ?? (next < items.length ? WITHDRAWN : undefined);
  if (failure) return { ...failure, output };
  return { status: "completed", output, errors: errors.sort((a, b) => a.index - b.index) };
}
