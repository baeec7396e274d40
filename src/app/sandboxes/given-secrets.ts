import { formatBytes, LIMITS } from "../../base/limits.ts";
import { Problem } from "../../base/problem.ts";
import { Redactor } from "../../base/redactor.ts";
import { MASK } from "../../base/secret.ts";
import { partsOf } from "../../policy/shell/parts.ts";
import type { App } from "../app.ts";
import { admitVariables, secretsIn } from "../secrets/variables.ts";

/** What tokens and URLs are spelt with. Alone, these make no command in any language. */
const WORD = /[\w+=.~%/:@-]+/g;

function punctuationOf(text: string): string {
  return text.replace(WORD, "w");
}

function programsOf(script: string): string {
  return JSON.stringify(partsOf(script).map(({ label }) => label));
}

/** The secrets in the variables that callers have given one sandbox. */
export class GivenSecrets {
  readonly #values = new Set<string>();
  readonly #alone = new Redactor();
  #bytes = 0;

  constructor(
    private readonly app: App,
    env: Record<string, string>,
  ) {
    this.#learn(env);
  }

  /** Checks one command's variables. The sandbox keeps their secrets for life, since they may show at any time. */
  async admit(env: Record<string, string>): Promise<void> {
    await admitVariables(this.app, env, {});
    const fresh = new Set(secretsIn(env).map((secret) => secret.reveal()));
    for (const value of fresh) if (this.#values.has(value)) fresh.delete(value);
    if (fresh.size === 0) return;
    const { sandboxSecrets, sandboxSecretBytes } = LIMITS;
    const bytes = this.#bytes + Buffer.byteLength([...fresh].join(""));
    if (this.#values.size + fresh.size > sandboxSecrets || bytes > sandboxSecretBytes) {
      const message = `A sandbox takes ${sandboxSecrets} secrets in variables, of ${formatBytes(sandboxSecretBytes)} in all.`;
      throw new Problem("too_large", message, "Send this one as input, or create another sandbox.");
    }
    this.#learn(env);
  }

  /** Whether blanking them would take a program, or more than a word, out of a command's text or its arguments. */
  wouldHide(script: string, argv: readonly string[]): boolean {
    const changes = (text: string, outlineOf: (text: string) => string) => {
      const blanked = this.#alone.text(text);
      const asWord = (each: string) => outlineOf(each.replaceAll(MASK, "blanked"));
      return blanked !== text && asWord(blanked) !== asWord(text);
    };
    return changes(script, programsOf) || [script, ...argv].some((text) => changes(text, punctuationOf));
  }

  #learn(env: Record<string, string>): void {
    for (const secret of secretsIn(env)) {
      const value = secret.reveal();
      if (this.#values.has(value)) continue;
      this.#values.add(value);
      this.#bytes += Buffer.byteLength(value);
      for (const redactor of [this.#alone, this.app.redactor]) redactor.addGiven(secret);
    }
  }
}
