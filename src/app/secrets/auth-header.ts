import { HEADER_VALUE } from "../../base/config/headers.ts";
import { PaddockError } from "../../base/errors.ts";
import { isMaskable, SECRET_LENGTH_MIN } from "../../base/redactor.ts";
import { Secret } from "../../base/secret.ts";
import type { App } from "../app.ts";
import { refuseKeys } from "./barred-variables.ts";

interface Auth {
  secret: string;
  header?: string;
  prefix?: string;
  user?: string;
}

/** Whoever sends it. `subject` begins a sentence, and `use` ends "none may". */
interface Sender {
  subject: string;
  use: string;
}

/** The header that carries a secret of the vault, and the texts that would give it away. */
export function authHeader(app: App, auth: Auth, sender: Sender) {
  const { user, header = "Authorization", prefix = /^authorization$/i.test(header) ? "Bearer " : "" } = auth;
  const secret = sendable(app, auth.secret, sender);
  if (user === undefined) return { header, value: new Secret(prefix + secret.reveal()), secrets: [secret] };
  const pair = new Secret(Buffer.from(`${user}:${secret.reveal()}`).toString("base64"));
  return { header, value: new Secret(`Basic ${pair.reveal()}`), secrets: [secret, pair] };
}

function sendable(app: App, name: string, { subject, use }: Sender): Secret {
  const secret = app.vault.require(name);
  const value = secret.reveal().trim();
  refuseKeys(app, { [name]: value }, [name], use);
  const refusal = (problem: string, remedy: string) =>
    new PaddockError("refused", `${subject} cannot send ${name}, which ${problem}.`, remedy);
  if (!HEADER_VALUE.test(value))
    throw refusal("is not one line of ASCII", `Set it again with \`paddock secrets set ${name}\`.`);
  if (!isMaskable(secret)) {
    throw refusal(
      `could not be redacted from a reply: it is a placeholder, or under ${SECRET_LENGTH_MIN} characters`,
      "Use a longer one. What is no secret can go in an ordinary header.",
    );
  }
  app.redactor.add(secret);
  return new Secret(value);
}
