// The trail is one chain for all projects, so one check of it serves them all.
import { setTimeout as sleep } from "node:timers/promises";
import type { Caller } from "../../access/roles.ts";
import { KINDS } from "../../audit/line.ts";
import type { Recorded } from "../../audit/recorded.ts";
import { errorText } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import { Problem } from "../../base/problem.ts";
import { type Verification, verifyTrail } from "../audit/verify.ts";
import type { Service } from "./service.ts";

const REMEDY = "The operator can see why with `paddock audit verify`.";

/** What each project has in the part of the trail that was found sound. */
class Tally {
  readonly entries = new Map<string, number>();
  readonly unsigned = new Map<string, number>();
  checkpoint: { seq: number; at: string } | null = null;

  see({ kind, seq, at, tenant }: Recorded): void {
    if (kind === KINDS.checkpoint) {
      this.checkpoint = { seq, at };
      this.unsigned.clear();
    } else if (tenant !== undefined) {
      for (const counts of [this.entries, this.unsigned]) counts.set(tenant, (counts.get(tenant) ?? 0) + 1);
    }
  }
}

interface Finding {
  verification: Verification;
  tally: Tally;
  startedAt: string;
}

class TrailCheck {
  #latest: Finding | "failed" | undefined;
  #running: Promise<void> | undefined;
  #nextMs = 0;

  constructor(private readonly service: Service) {
    service.closers.push(async () => this.#running);
  }

  /** Starts a check if one is due, and waits a little for it. */
  async read({ tenant }: Caller) {
    if (Date.now() >= this.#nextMs) {
      this.#running ??= this.#check().finally(() => {
        this.#running = undefined;
      });
    }
    await Promise.race([this.#running, sleep(LIMITS.verifyWaitSeconds * 1000, undefined, { ref: false })]);
    const checking = this.#running !== undefined;
    const latest = this.#latest;
    if (latest === "failed" && !checking)
      throw new Problem("unavailable", "The audit trail could not be checked.", REMEDY);
    return {
      checking,
      next_check_at: checking ? null : new Date(this.#nextMs).toISOString(),
      result: typeof latest === "object" ? shownTo(tenant, latest) : null,
    };
  }

  async #check(): Promise<void> {
    const { app, closing } = this.service;
    const startMs = Date.now();
    let tally = new Tally();
    const watch = () => {
      tally = new Tally();
      return (entry: Recorded) => tally.see(entry);
    };
    try {
      const verification = await verifyTrail(app, { signal: closing, watch });
      this.#latest = { verification, tally, startedAt: new Date(startMs).toISOString() };
    } catch (error) {
      this.#latest = "failed";
      if (!closing.aborted) app.warn(errorText(error));
    }
    const restMs = (Date.now() - startMs) * LIMITS.verifyRestFactor;
    this.#nextMs = Date.now() + Math.max(restMs, LIMITS.verifyRestSeconds * 1000);
  }
}

/** A fault's own words, and a warning's, may name another project's session or a file of the host. */
function shownTo(tenant: string, { verification, tally, startedAt }: Finding) {
  const { ok, key, problem, lost_entries, warnings } = verification;
  const entry = problem?.entry ?? null;
  const message = `The audit trail does not verify${entry === null ? "" : ` at entry ${entry}`}.`;
  return {
    ok,
    checked_at: startedAt,
    key,
    entries: tally.entries.get(tenant) ?? 0,
    unsigned_entries: tally.unsigned.get(tenant) ?? 0,
    last_checkpoint: tally.checkpoint,
    has_losses: lost_entries > 0,
    warnings: warnings.length,
    problem: problem ? { entry, message, remedy: REMEDY } : null,
  };
}

const checks = new WeakMap<Service, TrailCheck>();

export function checkTrail(service: Service, caller: Caller) {
  const check = checks.get(service) ?? new TrailCheck(service);
  checks.set(service, check);
  return check.read(caller);
}
