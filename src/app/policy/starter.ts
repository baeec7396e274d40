import { FILE_READING_TOOLS } from "../../policy/tool-rules.ts";
import type { Registry } from "./registries.ts";
import type { Traits } from "./traits.ts";

export const SCHEMA_FILE = "policy.schema.json";

const EVERYDAY_COMMANDS = ["cd *", "ls *", "git status*", "git diff*", "git log*"];

function items(values: readonly string[]): string[] {
  return values.map((value) => `    - ${JSON.stringify(value)}`);
}

/** A list, or with nothing to put in it an example that is commented out. */
function list(key: string, values: readonly string[], example: string): string {
  return values.length > 0 ? [`  ${key}:`, ...items(values)].join("\n") : `  # ${key}: ["${example}"]`;
}

function registryLines(registries: readonly Registry[]): string {
  const lines = registries.flatMap(({ tool, hosts }) =>
    hosts.length > 0
      ? [`    # From your own ${tool} settings:`, ...items(hosts)]
      : [
          `    # Your ${tool} settings name no registry. After a denied install, \`paddock policy suggest\` does.`,
        ],
  );
  return ["  allow:", ...(lines.length > 0 ? lines : ['    # - "docs.example.com"'])].join("\n");
}

/** No comment follows one that is indented further: `init --import` would write both at that depth. */
export function starterPolicy(traits: Traits, registries: readonly Registry[], isUsers: boolean): string {
  const folders = (names: readonly string[]) => names.map((name) => `${name}/**`);
  const shell = (patterns: readonly string[]) => patterns.map((pattern) => `shell(${pattern})`);
  const scope = isUsers
    ? "# What agents may do in all your projects."
    : "# What agents may do in this project. Restrictions hold at once. Grants, such as network.allow,\n# hold after `paddock trust`, which is needed again after each edit.";
  return `# yaml-language-server: $schema=./${SCHEMA_FILE}
${scope}
# See the rules in force with \`paddock policy check\`, and ask about one with \`paddock policy explain\`.

files:
  # Never read and never applied. .env files, private keys and credential files are hidden already.
${list("deny", folders(traits.secretFolders), "secrets/**")}
  # Read, but never changed.
${list("read_only", folders(traits.infrastructure), "infra/**")}
  # reveal: [".env.test"]

network:
  # To be asked about any host that is not allowed:
  # ask: ["*"]
  # Otherwise only these can be reached. A registry may serve its files from a second host:
  # if an install is denied, \`paddock policy suggest\` prints the rule to add.
${registryLines(registries)}

tools:
  # With ask or deny here, only what the allow list names runs unasked.
  default: allow
  allow:
${items([...FILE_READING_TOOLS, "write_file", "edit_file", ...shell([...EVERYDAY_COMMANDS, ...traits.commands])]).join("\n")}
  ask:
${items(shell(["git push*", ...traits.releases])).join("\n")}

# Under open, command and cursor no tool rule is enforced, so they run only if this list names them.
# runtimes:
#   allow: [native, codex, claude-code, qwen-code, acp, open]

# models:
#   allow: ["anthropic/*"]

# audit:
#   required: true

sandbox:
  # Refuses --no-sandbox.
  require: os
  # memory_mb: 4096
  # processes: 1024

limits:
  max_steps: 200
  max_seconds: 3600
  # A cost cap needs a model with a known price.
  # max_cost_usd: 5
  # daily_cost_usd: 50
`;
}
