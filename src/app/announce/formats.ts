import { printable, printableLine } from "../../base/control-characters.ts";
import { LIMITS } from "../../base/limits.ts";
import type { Redactor } from "../../base/redactor.ts";
import { clipEnd } from "../../base/wording.ts";
import { consoleUrl } from "../access/console-url.ts";
import type { Settings } from "../service/settings.ts";
import type { ApprovalSummary } from "../sessions/approvals.ts";

type Announcement = ReturnType<typeof announcementOf>;

/** Enough to decide whether to look. The call's input and the rule's place on the host stay behind the sign-in. */
export function announcementOf(approval: ApprovalSummary, redactor: Redactor, serverUrl: string) {
  const { id, tenant, session_id, run_id, kind, effect, asked_at, expires_at } = approval;
  // Redacted first, since half a secret is not recognised.
  const brief = (text: string) => clipEnd(redactor.text(text), LIMITS.announceCharacters);
  return {
    id,
    project: tenant,
    session_id,
    run_id,
    kind,
    name: brief(approval.name),
    summary: brief(approval.summary),
    effect,
    reason: brief(approval.reason),
    asked_at,
    expires_at,
    link: consoleUrl(serverUrl, `approvals/${id}`),
  };
}

interface Format {
  bodyOf(announcement: Announcement): unknown;
  perSecond: number;
}

export const FORMATS: Record<Settings["approval_webhook_format"], Format> = {
  json: {
    bodyOf: (data) => ({ type: "approval.requested", timestamp: data.asked_at, data }),
    perSecond: LIMITS.announcementsPerSecond,
  },
  // Slack's own limit for a webhook.
  slack: { bodyOf: slackMessage, perSecond: 1 },
};

/** Slack parses `text` as markup, so what an agent wrote goes only into a rich text element, which it does not. */
function slackMessage({ project, name, summary, reason, link }: Announcement) {
  const headline = `A question waits in the Paddock project ${project}.`;
  const lines = [printableLine(name), printable(summary), reason && `Why: ${printableLine(reason)}`];
  // Its apps may still make a link of a URL that they show.
  const quoted = lines.filter(Boolean).join("\n").replaceAll("://", "[:]//");
  const elements = [
    { type: "rich_text_section", elements: [{ type: "text", text: headline }] },
    { type: "rich_text_preformatted", elements: [{ type: "text", text: quoted }] },
    { type: "rich_text_section", elements: [{ type: "link", url: link, text: "Answer it in the console" }] },
  ];
  return {
    text: `${headline} <${link}>`,
    blocks: [{ type: "rich_text", elements }],
    unfurl_links: false,
    unfurl_media: false,
  };
}
