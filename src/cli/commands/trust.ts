import { withApp, withAppForRescue } from "../../app/app.ts";
import { reviewTrust, revokeTrust, trustProject } from "../../app/policy/trust.ts";
import { confirm } from "../ask.ts";
import type { CommandContext } from "../context.ts";
import { declinedCode } from "../exit-codes.ts";
import { showTrustReview } from "../views/policy.ts";

interface TrustFlags {
  yes?: boolean;
  revoke?: boolean;
  json?: boolean;
}

export async function trust(context: CommandContext, flags: TrustFlags): Promise<number> {
  if (flags.revoke) return revoke(context, flags);
  const { host, terminal, warn } = context;
  const say = (text: string) => flags.json || terminal.out.line(text);
  let review = await reviewTrust(host, warn);
  if (!flags.json) showTrustReview(terminal.out, review);
  const isEmpty = review.files.length + review.removed.length === 0;

  if (isEmpty)
    say("This project has no policy, agent or workflow file to trust. `paddock init` writes a policy.");
  else if (review.trusted) say("These files are already trusted.");
  else if (await agreesToTrust(context, flags, "Trust these files?")) {
    await withApp(host, warn, (app) => trustProject(app, review));
    review = {
      ...review,
      trusted: true,
      files: review.files.map((file) => ({ ...file, status: "trusted" })),
    };
    say("Trusted. A file that changes grants nothing until you trust it again.");
  }
  if (flags.json) terminal.out.json(review);
  return review.trusted || isEmpty ? 0 : declinedCode(context);
}

/** By --yes, or at the terminal. If the person does not agree, this tells them that nothing was trusted. */
export async function agreesToTrust(context: CommandContext, flags: TrustFlags, question: string) {
  const { terminal, signal } = context;
  const canAsk = terminal.isInteractive && !flags.json;
  if (flags.yes || (canAsk && (await confirm(terminal.out, signal, question)))) return true;
  terminal.err.line(
    canAsk ? "Nothing was trusted." : "Nothing was trusted. Run this at a terminal, or pass --yes.",
  );
  return false;
}

async function revoke({ host, terminal, warn }: CommandContext, flags: TrustFlags): Promise<number> {
  const outcome = await withAppForRescue(host, warn, revokeTrust);
  if (flags.json) terminal.out.json(outcome);
  else
    terminal.out.line(
      outcome.revoked ? "This project is no longer trusted." : "This project was not trusted.",
    );
  return 0;
}
