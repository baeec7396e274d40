// The team gateway: the model gateway and the gate, for a person's key in place of a turn's token.
import type { IncomingMessage, ServerResponse } from "node:http";
import type { Caller } from "../../access/roles.ts";
import type { PaddockError } from "../../base/errors.ts";
import { refusalByRule } from "../../gate/model-refusals.ts";
import { Calls } from "../../gateway/models/calls.ts";
import { Course } from "../../gateway/models/course.ts";
import { providerToolGrants, refusalOfSearching } from "../../gateway/models/model-choice.ts";
import type { Route } from "../../gateway/models/routes.ts";
import type { TeamModel, TeamStanding } from "../../models/team/wire.ts";
import type { Policy } from "../../policy/policy.ts";
import type { App } from "../app.ts";
import type { Service } from "../service/service.ts";
import { Veil, veiledFailure } from "../service/veil.ts";
import type { Desk } from "./desk.ts";
import { Desks } from "./desks.ts";
import { answerFailure, problemOf } from "./failures.ts";
import { reportPerson } from "./people.ts";
import { describeModel, requireProvider } from "./served-models.ts";

export interface RelayedCall {
  provider: string;
  route: Route;
  request: IncomingMessage;
  response: ServerResponse;
  /** The caller has gone, or its key has ended. */
  signal: AbortSignal;
}

export function readStanding(service: Service, caller: Caller): Promise<TeamStanding> {
  const desks = Desks.of(service);
  return desks.use(caller, async (desk) => {
    const { app, policy } = await termsOf(service, desk);
    return { ...(await reportPerson(app.store, desk.who)), models: await desks.models.allowed(app, policy) };
  });
}

/** The gate judges every call. Judging the model here too refuses a laptop's run before it has changed anything. */
export function readModel(service: Service, caller: Caller, name: string | undefined): Promise<TeamModel> {
  const desks = Desks.of(service);
  return desks.use(caller, async (desk) => {
    const { app, policy } = await termsOf(service, desk);
    const endpoint = await desks.models.find(app, name);
    const refusal = refusalByRule(policy, [...endpoint.aliases, endpoint.name]);
    if (!refusal) return describeModel(app, endpoint);
    recordRefusal(desk, endpoint.name, refusal);
    throw problemOf(refusal, new Veil(policy, desk.project));
  });
}

export function relayCall(service: Service, caller: Caller, relayed: RelayedCall): Promise<void> {
  const { provider, route, request, response } = relayed;
  const desks = Desks.of(service);
  return desks.use(caller, async (desk, stop) => {
    const { signal } = stop;
    const end = () => response.writableFinished || stop.abort(relayed.signal.reason);
    relayed.signal.addEventListener("abort", end);
    const { app, policy } = await termsOf(service, desk);
    requireProvider(app, provider);
    relayed.signal.throwIfAborted();
    // A body that is still on its way would hold up whoever waits for this call to end.
    signal.addEventListener("abort", () => request.complete || request.destroy(signal.reason));
    try {
      signal.throwIfAborted();
      await desk.reader.using(request, route, async (call) => {
        const name = `${provider}/${call.body.model}`;
        const refusal = refusalOfSearching(name, providerToolGrants(policy));
        if (refusal) throw recordRefusal(desk, name, refusal);
        const resolve = (wanted: string) => desks.models.find(app, wanted);
        const { gate, log, memory } = desk;
        const parts = { gate, log, policy, resolve, endpoint: await resolve(name), throwsFailures: true };
        await new Calls(parts, new Course(() => {}), memory).answer(call, response, signal);
      });
    } catch (thrown) {
      const failure = signal.aborted ? signal.reason : thrown;
      answerFailure(failure, {
        app,
        response,
        protocol: route.protocol,
        veil: new Veil(policy, desk.project),
      });
    }
  });
}

async function termsOf(service: Service, desk: Desk): Promise<{ app: App; policy: Policy }> {
  const app = await service.currentApp().catch((error) => {
    throw veiledFailure(error, desk.project, service.app.warn);
  });
  return { app, policy: await desk.readRules() };
}

function recordRefusal(desk: Desk, name: string, refusal: PaddockError): PaddockError {
  desk.record({ kind: "run_refused", name, verdict: "deny", reason: refusal.message });
  return refusal;
}
