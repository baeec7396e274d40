import { type Attempt, claimAttempt, endAttempt, forgetClosed } from "../../approvals/announcements.ts";
import { MINUTE_MS, SECOND_MS } from "../../base/day.ts";
import { LIMITS } from "../../base/limits.ts";
import { Secret } from "../../base/secret.ts";
import { signingKeyOf } from "../../base/standard-webhooks.ts";
import type { Service } from "../service/service.ts";
import { showApproval } from "../sessions/approvals.ts";
import { announcementOf, FORMATS } from "./formats.ts";
import { type Failure, post, type Receiver } from "./post.ts";

const PAUSE_GROWTH = 4;

/** Tells the operator's webhook of each open question. It only reads the store, so no turn ever waits for it. */
export function startAnnouncing(service: Service, listeningUrl: string): void {
  const { app, settings } = service;
  const { approval_webhook_url: url, approval_webhook_secret: secret } = settings;
  if (url === undefined) return;
  const signingKey = secret === undefined ? undefined : signingKeyOf(new Secret(secret));
  const receiver = { url: new URL(url), signingKey, env: app.host.env };
  const announcer = new Announcer(service, receiver, settings.public_url ?? listeningUrl);
  service.every(SECOND_MS, () => announcer.round());
  service.every(MINUTE_MS, () => forgetClosed(app.store));
}

class Announcer {
  /** What `Retry-After` asks holds for every question. */
  #quietUntil = 0;

  constructor(
    private readonly service: Service,
    private readonly receiver: Receiver,
    private readonly serverUrl: string,
  ) {}

  /** One at a time, and no more after a failure. */
  async round(): Promise<void> {
    const { app, settings, closing } = this.service;
    if (Date.now() < this.#quietUntil) return;
    const { perSecond } = FORMATS[settings.approval_webhook_format];
    for (let sent = 0; sent < perSecond && !closing.aborted; sent++) {
      const attempt = await claimAttempt(app.store, settings.approval_webhook_projects);
      if (!attempt) return;
      const failure = await this.#announce(attempt.approvalId);
      if (failure) return this.#noteFailure(attempt, failure);
      await endAttempt(app.store, attempt);
    }
  }

  async #announce(id: string): Promise<Failure | undefined> {
    const { app, settings, closing } = this.service;
    await this.service.learnSecrets();
    const announcement = announcementOf(await showApproval(app, id), app.redactor, this.serverUrl);
    const body = FORMATS[settings.approval_webhook_format].bodyOf(announcement);
    return post(this.receiver, `approval_${id}`, body, closing);
  }

  async #noteFailure(attempt: Attempt, { cause, mayPass, retryAfterSeconds = 0 }: Failure): Promise<void> {
    const { app } = this.service;
    const boundedMs = (seconds: number) => Math.min(seconds, LIMITS.announcePauseSeconds) * SECOND_MS;
    this.#quietUntil = Date.now() + boundedMs(retryAfterSeconds);
    const isLast = !mayPass || attempt.number >= LIMITS.announceAttempts;
    const pauseMs = boundedMs(Math.max(PAUSE_GROWTH ** (attempt.number - 1), retryAfterSeconds));
    await endAttempt(app.store, attempt, isLast ? undefined : pauseMs);
    const fault = `The webhook did not take question ${attempt.approvalId} (${cause}).`;
    if (isLast)
      app.warn(`${fault} It is not sent again. Check PADDOCK_APPROVAL_WEBHOOK_URL and its receiver.`);
    else if (attempt.number === 1) app.warn(`${fault} It will be tried again.`);
  }
}
