import type { IncomingMessage, ServerResponse } from "node:http";
import type { Socket } from "node:net";
import { pipeline } from "node:stream/promises";
import { createServer } from "node:tls";
import { type Destination, formatDestination, LOCALHOST_ADDRESSES } from "../../base/addresses.ts";
import { LIMITS } from "../../base/limits.ts";
import type { Secret } from "../../base/secret.ts";
import { type CredentialRule, reachOf } from "../../policy/network/credentials.ts";
import { covers, destinationOfRule, isFor } from "../../policy/network/requests.ts";
import type { SandboxSpec } from "../../sandbox/backend.ts";
import type { Dialler } from "../dialler.ts";
import { exchange, type Route } from "../exchange.ts";
import type { NetworkParts } from "../network.ts";
import { Refusal } from "../refusal.ts";
import { projectRegistries } from "../registries.ts";
import { type Authority, makeAuthority } from "./authority.ts";
import { Mask } from "./mask.ts";
import { openReply, requestHeaders } from "./messages.ts";
import { trusting } from "./trust.ts";

/** A rule, with its secret. */
export interface Credential {
  rule: CredentialRule;
  header: string;
  value: Secret;
  /** The texts that would give it away. */
  secrets: readonly Secret[];
}

export interface KeyringParts {
  credentials: readonly Credential[];
  onlyReads: boolean;
  /** The authority lasts as long as this does, since a warm sandbox goes on trusting it. */
  holder: object;
  /** The project's `.npmrc`, if only the built-in policy hides it. */
  npmSettings: string | undefined;
}

const UNAUTHORISED = [401, 403];

const authorities = new WeakMap<object, { madeFor: string; authority: Promise<Authority> }>();

/** One turn's credentials. It stands between the sandbox and their hosts, and adds one to each request that it covers. */
export class Keyring {
  readonly equip: (spec: SandboxSpec) => SandboxSpec;
  /** The lines of the project's npm settings that lead to one of its hosts. */
  readonly registries: string[];
  readonly #mask: Mask;
  readonly #explained = new Set<string>();

  private constructor(
    private readonly parts: KeyringParts & NetworkParts,
    private readonly authority: Authority,
  ) {
    this.equip = trusting(authority.certificate, parts.host);
    this.registries = projectRegistries(parts.npmSettings, (destination) => this.has(destination));
    // Not all that the vault has: a value that happens to be in a download would spoil it.
    this.#mask = new Mask(parts.credentials.flatMap(({ secrets }) => secrets));
  }

  static async open(parts: KeyringParts & NetworkParts): Promise<Keyring> {
    const hosts = [...new Set(parts.credentials.map(({ rule }) => destinationOfRule(rule).host))];
    const madeFor = [parts.log.sessionId, ...hosts].join(" ");
    const earlier = authorities.get(parts.holder);
    const authority = earlier?.madeFor === madeFor ? earlier.authority : makeAuthority(hosts);
    authorities.set(parts.holder, { madeFor, authority });
    return new Keyring(parts, await authority);
  }

  has(destination: Destination): boolean {
    return this.#rulesFor(destination).length > 0;
  }

  /** Its host, if it has one, that a forwarded port at this address stands for. */
  forwardedAt({ host, port }: Destination): Destination | undefined {
    const names = LOCALHOST_ADDRESSES.includes(host) ? [host, "localhost"] : [host];
    return names.map((name) => ({ host: name, port })).find((destination) => this.has(destination));
  }

  /** Answers a client's TLS as `host`. If the handshake fails, the connection is closed. */
  endTls(client: Socket, { host }: Destination, onSecured: (socket: Socket) => void): void {
    const settings = {
      key: this.authority.serverKey.reveal(),
      cert: this.authority.issued.get(host),
      ALPNProtocols: ["http/1.1"],
      handshakeTimeout: LIMITS.connectSeconds * 1000,
    };
    createServer(settings, onSecured)
      .on("tlsClientError", () => client.destroy())
      .emit("connection", client);
  }

  /** Passes one request on, and its reply back. It follows no redirect: the client's next request is judged anew. */
  async relay(
    dialler: Dialler,
    target: Route,
    request: IncomingMessage,
    response: ServerResponse,
  ): Promise<void> {
    const { credentials, onlyReads } = this.parts;
    const { method = "GET", headersDistinct } = request;
    const judged = { ...target, method, contentType: headersDistinct["content-type"]?.join() };
    const credential = credentials.find(({ rule }) => covers(rule, judged, onlyReads));
    const { response: answer, upgraded } = await exchange(dialler, {
      ...target,
      method,
      headers: requestHeaders(request, credential),
      credential: credential?.rule.fields.secret,
      client: response,
      send: (onward) => request.pipe(onward),
    });
    if (upgraded) throw new Refusal(502, "The server switched protocols unasked.");
    const { statusCode = 502, statusMessage = "" } = answer;
    if (!credential && UNAUTHORISED.includes(statusCode)) this.#explain(target.destination, method);

    const { headers, body } = openReply(request, answer, credential);
    const masked = headers.flat().map((text) => this.#mask.text(text));
    response.sendDate = false;
    response.writeHead(statusCode, this.#mask.text(statusMessage), masked);
    // A stream of events may be silent for long after its headers.
    if (answer.readableLength === 0) response.flushHeaders();
    // Trailers are left behind.
    await pipeline(this.#mask.body(body), response);
  }

  #rulesFor(destination: Destination): CredentialRule[] {
    return this.parts.credentials.map(({ rule }) => rule).filter((rule) => isFor(rule, destination));
  }

  /** Once for each host, since its own answer cannot say why. */
  #explain(destination: Destination, method: string): void {
    const name = formatDestination(destination);
    if (this.#explained.has(name)) return;
    this.#explained.add(name);
    const reaches = this.#rulesFor(destination).map(
      ({ fields, source }) => `${fields.secret} is for ${reachOf(fields)} (${source})`,
    );
    if (this.parts.onlyReads) reaches.push("this turn only reads");
    this.parts.log.warn(`${name} refused a ${method} that went without a credential: ${reaches.join("; ")}.`);
  }
}
