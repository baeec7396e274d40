// What is taken for a credential is neither written nor printed. A doubt counts as one.
import { maskCredentials } from "../../audit/mask.ts";
import { secretsInVariable } from "../secrets/known-secrets.ts";

const RUN = /[\w+=-]{16,}/g;
const ISSUED = /^(sk|pk|rk|gh[opsur]|github_pat|glpat|xox[a-z]|hf|ntn|lin_api|sbp)[-_]|^(AKIA|AIza|eyJ)/;
const UUID = /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/i;

function looksIssued(run: string): boolean {
  const isRandom = (piece: string) => piece.length >= 16 && /\d/.test(piece) && /[a-z]/i.test(piece);
  return ISSUED.test(run) || UUID.test(run) || run.split(/[-_=]/).some(isRandom);
}

export function masked(text: string): string {
  // The wildcard that ends `gh auth:*` is no value.
  const [ending = ""] = /[:= ]\*\)?$/.exec(text) ?? [];
  const start = maskCredentials(text.slice(0, text.length - ending.length));
  return start.replace(RUN, (run) => (looksIssued(run) ? "***" : run)) + ending;
}

export function holdsCredential(text: string): boolean {
  return masked(text) !== text;
}

/** Of a variable or a header. */
export function isCredential(name: string, value: string): boolean {
  if (/^(true|false|[01]|)$/i.test(value)) return false;
  return secretsInVariable(name, value).length > 0 || holdsCredential(`${name}=x`) || holdsCredential(value);
}
