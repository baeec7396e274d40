import type { IncomingHttpHeaders } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import type * as z from "zod";
import { printableLine } from "../../base/control-characters.ts";
import { formatBytes, LIMITS } from "../../base/limits.ts";
import { Problem } from "../../base/problem.ts";
import { Redactor } from "../../base/redactor.ts";
import { retryAfterOf } from "../../base/retry-after.ts";
import { clipEnd } from "../../base/wording.ts";
import { formatDuration } from "../../display/figures.ts";
import type { Header } from "../../gateway/exchange.ts";
import { readCapped } from "../../gateway/web/download.ts";
import { AGAIN, failureOfStatus, forgeFailure, type Line, send } from "./line.ts";

export interface PullRequest {
  number: number;
  url: string;
  state: "open" | "closed" | "merged";
  base: string;
  body: string;
}

interface Draft {
  branch: string;
  base: string;
  title: string;
  body: string;
  isDraft: boolean;
}

/** What is asked of a forge about one repository, and the fork of it that has the branch. */
export interface PullRequests {
  defaultBranch: string;
  /** In any state, the newest first. */
  list(branch: string): Promise<PullRequest[]>;
  open(draft: Draft): Promise<PullRequest>;
}

interface Reply {
  status: number;
  headers: IncomingHttpHeaders;
  json: unknown;
}

export class RateLimited extends Problem {}

const SAID_LENGTH_MAX = 500;
/** What GitHub asks for, when a limit names no time. */
const UNNAMED_WAIT_SECONDS = 60;

/** A forge's JSON API. */
export class Api {
  constructor(
    private readonly line: Line,
    private readonly headers: Header[],
  ) {}

  /** With a `body` it is a POST. */
  async call<T>(path: string, schema: z.ZodType<T>, body?: object): Promise<T> {
    return this.#read(await this.#ask(path, body), schema);
  }

  /** As `call`, but what is not there is no failure. */
  async find<T>(path: string, schema: z.ZodType<T>): Promise<T | undefined> {
    const reply = await this.#ask(path);
    return reply.status === 404 ? undefined : this.#read(reply, schema);
  }

  /** Only a request that a rate limit has turned away is sent again. */
  async #ask(path: string, body?: object): Promise<Reply> {
    const { forge, signal } = this.line;
    for (let retries = 0; ; retries++) {
      const reply = await this.#send(path, body && JSON.stringify(body));
      const seconds = waitAskedBy(reply, Date.now());
      if (seconds === undefined) return reply;
      if (seconds > LIMITS.forgeWaitSeconds || retries === LIMITS.forgeRetries) {
        const remedy = `Wait ${formatDuration(seconds * 1000)}. ${AGAIN}`;
        throw new RateLimited("forge_failed", `The rate limit of ${forge.host} is reached.`, remedy);
      }
      await sleep(seconds * 1000, undefined, { signal }).catch(() => signal.throwIfAborted());
    }
  }

  #send(path: string, body: string | undefined): Promise<Reply> {
    const { forge, token } = this.line;
    const headers: Header[] = [
      ...this.headers,
      ["User-Agent", "paddock"],
      ["Authorization", `Bearer ${token.reveal()}`],
    ];
    if (body)
      headers.push(["Content-Type", "application/json"], ["Content-Length", `${Buffer.byteLength(body)}`]);
    const outgoing = { url: new URL(forge.apiUrl + path), method: body ? "POST" : "GET", headers };
    return send(this.line, { ...outgoing, write: (request) => request.end(body) }, async ({ response }) => {
      const content = await readCapped(response, LIMITS.forgeReplyBytes);
      if (content.isCut)
        throw forgeFailure(`${forge.host} answered with over ${formatBytes(LIMITS.forgeReplyBytes)}.`);
      return { status: response.statusCode ?? 502, headers: response.headers, json: parsed(content.body) };
    });
  }

  #read<T>({ status, json }: Reply, schema: z.ZodType<T>): T {
    const { host } = this.line.forge;
    if (status < 300) {
      const { success, data } = schema.safeParse(json);
      if (success) return data;
      throw forgeFailure(`${host} did not answer as its API should.`, "Check that forge in config.yaml.");
    }
    const said = quoted(this.line, complaintIn(json).join("; "));
    const remedy = status < 500 ? "Correct that, and try again. The work is still staged." : AGAIN;
    throw (
      failureOfStatus(this.line, status, said) ??
      forgeFailure(`${host} answered ${status}${said && `: ${said}`}.`, remedy)
    );
  }
}

/** A forge's words, fit for an error. The token is masked before a cut could split it. */
export function quoted({ token }: Line, text: string): string {
  const redactor = new Redactor();
  redactor.add(token);
  return printableLine(clipEnd(redactor.text(text), SAID_LENGTH_MAX)).replace(/\.$/, "");
}

function parsed(body: Buffer): unknown {
  try {
    return JSON.parse(String(body));
  } catch {
    return undefined;
  }
}

/** GitHub has a `message` and `errors`. GitLab has an `error`, or a `message` that may be a list or by field. */
function complaintIn(json: unknown): string[] {
  const { message, errors, error, error_description } = Object(json);
  const byField = typeof message === "object" && !Array.isArray(message);
  const messages = byField ? Object.entries(message ?? {}).map((entry) => entry.flat().join(" ")) : message;
  return [messages, errors, error_description ?? error].flat().flatMap((item) => {
    if (typeof item === "string") return [item];
    const words = [item?.message ?? item?.field, item?.message ? undefined : item?.code];
    return words.filter((word) => typeof word === "string").join(" ") || [];
  });
}

/** The seconds to wait, if the reply is that of a rate limit. GitHub sends those as 403 too. */
export function waitAskedBy({ status, headers, json }: Reply, now: number): number | undefined {
  if (status !== 403 && status !== 429) return undefined;
  const named = retryAfterOf(headers["retry-after"] ?? null);
  if (named !== undefined) return named;
  const header = (name: string) => headers[`x-ratelimit-${name}`] ?? headers[`ratelimit-${name}`];
  const resetSeconds = Number(header("reset")) - now / 1000;
  if (header("remaining") === "0" && Number.isFinite(resetSeconds)) return Math.max(1, resetSeconds);
  const isLimit = status === 429 || complaintIn(json).some((text) => /rate limit/i.test(text));
  return isLimit ? UNNAMED_WAIT_SECONDS : undefined;
}
