import type { McpServerDefinition } from "../../agents/mcp-servers.ts";
import { isMaskable } from "../../base/redactor.ts";
import type { Secret } from "../../base/secret.ts";
import { secretsInHeader, secretsInVariable } from "../secrets/known-secrets.ts";

type Definition = Pick<McpServerDefinition, "command" | "env" | "url" | "headers">;

/** The credentials that stand in the definition of a server or an HTTP tool itself, and not in the vault. */
export function writtenSecrets({ command = [], env = {}, url, headers = {} }: Definition) {
  const under = (key: string, secrets: Secret[]) => secrets.map((secret) => ({ key, secret }));
  return [
    ...Object.entries(env).flatMap(([name, value]) => under(`env.${name}`, secretsInVariable(name, value))),
    ...Object.entries(headers).flatMap(([name, value]) =>
      under(`headers.${name}`, secretsInHeader(name, value)),
    ),
    ...under(
      "command",
      command.flatMap((word, index) => inArgument(word, command[index - 1])),
    ),
    ...under("url", inQuery(url ?? "")),
  ];
}

/** Such as `--token VALUE`, `--token=VALUE`, `Authorization: VALUE`, or a URL that has one. */
function inArgument(word: string, before = ""): Secret[] {
  const flag = /^-+([\w-]+)$/.exec(before)?.[1];
  const [, name = "", value = ""] = /^-*([\w-]+)[=:] *(.*)$/s.exec(word) ?? [];
  const afterFlag = secretsInHeader(flag && !word.startsWith("-") ? flag : "", word);
  return [...afterFlag, ...secretsInHeader(name, value), ...inQuery(word)].filter(isMaskable);
}

function inQuery(url: string): Secret[] {
  // A value with a brace is an HTTP tool's input.
  const pairs = [...url.matchAll(/[?&]([\w-]+)=([^&#{]+)(?=[&#]|$)/g)];
  return pairs.flatMap(([, name = "", value = ""]) => secretsInHeader(name, value)).filter(isMaskable);
}
