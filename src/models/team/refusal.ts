import type { ErrorKind } from "../../base/errors.ts";
import { clipEnd } from "../../base/wording.ts";
import { ModelFailure, type Scope } from "../failures.ts";
import { keyPlace, type Provider } from "../provider.ts";
import type { Symptoms } from "../symptoms.ts";
import { problemIn } from "./problem-text.ts";

const QUOTE_LENGTH_MAX = 600;

/** The answers that asking again would not change. Any other is judged as a provider's would be. */
const LASTING: Record<string, [ErrorKind, Scope]> = {
  limit: ["limit", "provider"],
  refused: ["refused", "model"],
  forbidden: ["refused", "provider"],
  unauthenticated: ["refused", "provider"],
  model_not_found: ["usage", "model"],
  conflict: ["failed", "provider"],
  provider_failed: ["failed", "provider"],
};

/** A team's server's own refusal, with its reason. */
export function refusalOfServer(
  { said, retryAfterMs }: Symptoms,
  provider: Provider,
): ModelFailure | undefined {
  const problem = retryAfterMs === undefined ? problemIn(provider.redactor.text(said)) : undefined;
  const lasting = problem && Object.hasOwn(LASTING, problem.code) ? LASTING[problem.code] : undefined;
  if (!problem || !lasting) return undefined;
  const [kind, scope] = lasting;
  const keyHint = problem.code === "unauthenticated" ? ` This one is in ${keyPlace(provider)}.` : "";
  const failure = new ModelFailure(
    "none",
    `The server "${provider.name}" says: ${clipEnd(problem.message, QUOTE_LENGTH_MAX)}`,
    clipEnd(problem.remedy, QUOTE_LENGTH_MAX) + keyHint,
    kind,
  );
  failure.scope = scope;
  return failure;
}
