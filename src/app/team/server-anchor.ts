import { rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { installationId } from "../../audit/anchors.ts";
import { copiesSchema, receiptSchema } from "../../audit/delivery.ts";
import { openSigningKey } from "../../audit/key.ts";
import { linkOf } from "../../audit/line.ts";
import type { Courier } from "../../audit/outbox.ts";
import { checkpointsFrom, lastCheckpoint } from "../../audit/rows.ts";
import type { Anchored } from "../../audit/verify/anchored.ts";
import { Flaw } from "../../audit/verify/flaw.ts";
import { explain, ifPresent } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import { prefixed } from "../../base/problem.ts";
import { sha256 } from "../../base/sha256.ts";
import { privateFolder } from "../../base/state-files.ts";
import { findProvider, keyOrPlaceholder, type Provider } from "../../models/provider.ts";
import { askServer } from "../../models/team/ask.ts";
import type { Rule } from "../../policy/policy.ts";
import type { App } from "../app.ts";
import { keyringOf } from "../turn/open-model.ts";
import { anchorProviderName } from "./anchor-provider.ts";

/** A team's server, as this installation's anchor. */
export class ServerAnchor implements Courier {
  readonly url: string;
  readonly #server: Provider;
  readonly #installation: string;
  /** Its time says when the server last left a question unanswered. */
  readonly #silenceNote: string;
  #hasBeenAnswered = false;

  /** Throws if the rule names no server, or there is no key for it. */
  constructor(
    private readonly app: Pick<App, "host" | "config" | "store" | "vault" | "redactor">,
    rule: Rule,
  ) {
    const { host, config } = app;
    this.#server = findProvider(anchorProviderName(rule, config), config, host, keyringOf(app));
    keyOrPlaceholder(this.#server);
    this.url = this.#server.baseUrl as string;
    this.#installation = installationId(host);
    this.#silenceNote = join(host.home, "team", `silent-${sha256(this.url).slice(0, 16)}`);
  }

  /** A network that drops all it is sent costs one wait, and then none for a while. */
  async catchUp(): Promise<void> {
    const silentSinceMs = ifPresent(() => statSync(this.#silenceNote).mtimeMs) ?? 0;
    if (Math.abs(Date.now() - silentSinceMs) < LIMITS.anchorPauseSeconds * 1000) return;
    const signal = AbortSignal.timeout(LIMITS.anchorWaitSeconds * 1000);
    try {
      await this.send({ deadline: signal });
    } catch (error) {
      // There was more than the time allowed. The next command goes on from here.
      if (signal.aborted && this.#hasBeenAnswered) return;
      if (signal.aborted) {
        privateFolder(dirname(this.#silenceNote));
        writeFileSync(this.#silenceNote, "", { mode: 0o600 });
      }
      throw prefixed("The audit checkpoints are kept here, and not yet anchored", explain(error));
    }
  }

  /** Sends all that the server lacks, and returns how many that was. */
  async send({ signal, deadline }: { signal?: AbortSignal; deadline?: AbortSignal }): Promise<number> {
    const { host, store } = this.app;
    const { publicPem } = await openSigningKey(host, store);
    const deliver = async (checkpoints: string[]) => {
      signal?.throwIfAborted();
      const body = { installation: this.#installation, public_key: publicPem, checkpoints };
      return (await askServer(this.#server, { path: "checkpoints", body, deadline }, receiptSchema)).last_seq;
    };
    const anchoredSeq = await deliver([]);
    this.#hasBeenAnswered = true;
    rmSync(this.#silenceNote, { force: true });
    // Beginning with one that the server should have is what shows a trail that was cut or rebuilt.
    let fromSeq = (await lastCheckpoint(store, anchoredSeq))?.seq ?? 0;
    for (let sent = 0; ; ) {
      const rows = await checkpointsFrom(store, fromSeq, LIMITS.anchorPageCheckpoints);
      const sound = rows.filter(({ line }) => linkOf(line));
      await deliver(sound.map(({ line }) => line));
      sent += sound.filter(({ seq }) => seq > Math.max(fromSeq, anchoredSeq)).length;
      const last = rows[LIMITS.anchorPageCheckpoints - 1];
      if (!last) return sent;
      fromSeq = last.seq;
    }
  }

  /** Adds the server's copies to what the trail is held to, and returns the last entry that they anchor. */
  async readInto(anchored: Anchored, keyId: string | undefined, signal: AbortSignal): Promise<number> {
    const claim = anchored.from(this.url);
    let lastSeq = 0;
    for (;;) {
      signal.throwIfAborted();
      const path = `checkpoints?installation=${this.#installation}&after=${lastSeq}`;
      const { key, checkpoints, next } = await askServer(this.#server, { path }, copiesSchema);
      if (key !== null && key !== keyId) {
        throw new Flaw(
          `${this.url} anchors a trail of this installation under another key: that trail was replaced.`,
        );
      }
      for (const line of checkpoints) {
        const link = linkOf(line);
        if (!link || link.seq <= lastSeq) throw new Flaw(`A checkpoint that ${this.url} holds was changed.`);
        claim(link);
        lastSeq = link.seq;
      }
      if (next === null || checkpoints.length === 0) return lastSeq;
    }
  }
}
