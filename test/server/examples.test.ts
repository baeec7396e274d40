import { execFile } from "node:child_process";
import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { configSchema } from "../../src/app/config-schema.ts";
import { policySchema } from "../../src/policy/schema.ts";
import { DONE, runs } from "../support/scripted-model.ts";
import { serve, TOKEN } from "../support/server.ts";
import { CLI, REPOSITORY, writeFiles } from "../support/world.ts";

const PAGES = [
  "server",
  "api",
  "chat",
  "responses",
  "agents-api",
  "access",
  "workspaces",
  "sdk",
  "workflow-api",
  "observability",
  "backup",
];
const PACKAGES = ["openai", "@openai/agents", "ai"];
/** A YAML example says in its first line which file it is. */
const FILES = { "# config.yaml": configSchema, "# policy.yaml": policySchema };

/** It makes one call and then answers. The call needs an approval where the prompt speaks of deploying. */
function model({ body: { messages } }) {
  if (messages.at(-1).role === "tool") return DONE;
  const prompt = JSON.stringify(messages.findLast(({ role }) => role === "user"));
  return runs(/deploy/i.test(prompt) ? "touch hello.txt && echo deploy" : "touch hello.txt");
}

/** A page's examples in order, as one script. */
function scriptOf(blocks, folder) {
  const lines = blocks.map(({ language, code }, index) => {
    if (language === "sh") return code;
    writeFiles(folder, { [`${index}.mjs`]: code });
    return `node ${folder}/${index}.mjs`;
  });
  return ["set -euo pipefail", ...lines].join("\n");
}

test.each(PAGES)("every example of docs/%s.md runs", async (page) => {
  const text = readFileSync(join(REPOSITORY, `docs/${page}.md`), "utf8");
  const blocks = [...text.matchAll(/^```(\w*)\n(.*?)^```$/gms)].map(([, language, code]) => ({
    language,
    code,
  }));
  const runnable = blocks.filter(({ language }) => language === "js" || language === "sh");
  expect(runnable.length).toBeGreaterThan(0);
  for (const { language, code } of blocks.filter((block) => !runnable.includes(block))) {
    if (language === "json") JSON.parse(code);
    else if (language === "yaml") FILES[/^# [\w.]+/.exec(code)?.[0]]?.parse(parse(code)) ?? parse(code);
    else expect(language).toBe("text");
  }

  const policy = { tools: { ask: ["shell(echo deploy*)"] } };
  const files = { "README.md": "An example.\n" };
  const { server, world } = await serve(Array(200).fill(model), { files, git: true, policy });
  const folder = join(world.base, "examples");
  const packages = { paddock: REPOSITORY };
  for (const name of PACKAGES) packages[name] = join(REPOSITORY, "node_modules", name);
  for (const [name, target] of Object.entries(packages)) {
    mkdirSync(dirname(join(folder, "node_modules", name)), { recursive: true });
    symlinkSync(target, join(folder, "node_modules", name));
  }
  symlinkSync(CLI, join(folder, "paddock"));
  const env = {
    ...world.env,
    PATH: `${folder}:${world.env.PATH}`,
    PADDOCK_URL: server.url,
    PADDOCK_TOKEN: TOKEN,
  };
  const running = promisify(execFile)("bash", ["-c", scriptOf(runnable, folder)], {
    cwd: world.project,
    env,
  });
  running.child.stdin.end();
  // Not every example has curl fail on an error.
  expect((await running).stdout).not.toMatch(
    /"remedy":"See \/api\/openapi|"code":"(not_found|internal|unauthenticated)"/,
  );
});
