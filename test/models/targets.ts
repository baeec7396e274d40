import { join } from "node:path";
import { expect } from "vitest";
import { loopbackServer } from "../support/loopback.ts";
import { anthropic } from "../support/wire/anthropic.ts";
import { bedrock } from "../support/wire/bedrock.ts";
import { refusal } from "../support/wire/common.ts";
import { google, VERTEX_ERRORS } from "../support/wire/google.ts";
import { openaiChat } from "../support/wire/openai-chat.ts";
import { azure, openaiResponses } from "../support/wire/openai-responses.ts";
import { wireServer } from "../support/wire/server.ts";
import { FAKE_KEY, World, writeFiles } from "../support/world.ts";

export const NOTE = "The note says plum.";
export const READ_NOTE = { name: "read_file", input: { path: "note.txt" } };

const BEARER = { authorization: `Bearer ${FAKE_KEY}` };
const GRANT_TOKEN = refusal(200, { access_token: FAKE_KEY, token_type: "Bearer", expires_in: 3600 });

/** Google credentials of the one kind whose token URL can be chosen. The library then contacts nothing else. */
export async function googleCredentials(world, answer = GRANT_TOKEN) {
  const tokenServer = await loopbackServer((_request, response) => answer(response));
  const credentials = {
    type: "external_account",
    audience: "//iam.googleapis.com/projects/1/locations/global/workloadIdentityPools/pool/providers/test",
    subject_token_type: "urn:ietf:params:oauth:token-type:jwt",
    token_url: `${tokenServer.origin}/v1/token`,
    credential_source: { file: join(world.userHome, "subject-token") },
  };
  writeFiles(world.userHome, { "google.json": JSON.stringify(credentials), "subject-token": "fake-subject" });
  return {
    GOOGLE_APPLICATION_CREDENTIALS: join(world.userHome, "google.json"),
    GOOGLE_CLOUD_PROJECT: "shop",
  };
}

/**
 * Each API as a user would reach it. `credential` is what to check when the key is refused, and
 * `cacheMark` the field that asks for caching, where the API has one.
 */
export const TARGETS = {
  "openai-chat": {
    wire: openaiChat,
    model: "deepseek/deepseek-reasoner",
    otherModel: "deepseek/deepseek-chat",
    env: () => ({ DEEPSEEK_API_KEY: FAKE_KEY }),
    providers: (origin) => ({ deepseek: { base_url: `${origin}/v1` } }),
    path: "/v1/chat/completions",
    headers: BEARER,
    credential: "DEEPSEEK_API_KEY",
    isUnsigned: true,
  },
  "openai-responses": {
    wire: openaiResponses,
    model: "openai/gpt-5.5",
    otherModel: "openai/gpt-5",
    env: (origin) => ({ OPENAI_API_KEY: FAKE_KEY, OPENAI_BASE_URL: `${origin}/v1` }),
    path: "/v1/responses",
    headers: BEARER,
    credential: "OPENAI_API_KEY",
  },
  azure: {
    wire: azure,
    model: "azure/gpt-5.5",
    otherModel: "azure/gpt-5",
    env: (origin) => ({ AZURE_OPENAI_API_KEY: FAKE_KEY, AZURE_OPENAI_ENDPOINT: `${origin}/` }),
    path: "/openai/v1/responses",
    headers: { "api-key": FAKE_KEY },
    credential: "AZURE_OPENAI_API_KEY",
  },
  anthropic: {
    wire: anthropic,
    model: "anthropic/claude-sonnet-4-5",
    otherModel: "anthropic/claude-haiku-4-5",
    env: (origin) => ({ ANTHROPIC_API_KEY: FAKE_KEY, ANTHROPIC_BASE_URL: origin }),
    path: "/v1/messages",
    headers: { "x-api-key": FAKE_KEY, "anthropic-version": "2023-06-01" },
    credential: "ANTHROPIC_API_KEY",
    cacheMark: '"cache_control":{"type":"ephemeral"}',
  },
  google: {
    wire: google,
    model: "google/gemini-3.5-flash",
    otherModel: "google/gemini-2.5-pro",
    env: (origin) => ({ GEMINI_API_KEY: FAKE_KEY, GOOGLE_GEMINI_BASE_URL: origin }),
    path: "/v1beta/models/gemini-3.5-flash:streamGenerateContent?alt=sse",
    headers: { "x-goog-api-key": FAKE_KEY },
    credential: "GEMINI_API_KEY",
  },
  bedrock: {
    wire: bedrock,
    model: "bedrock/us.anthropic.claude-sonnet-4-5-20250929-v1:0",
    otherModel: "bedrock/us.anthropic.claude-haiku-4-5-20251001-v1:0",
    env: (origin) => ({ AWS_BEARER_TOKEN_BEDROCK: FAKE_KEY, AWS_ENDPOINT_URL_BEDROCK_RUNTIME: origin }),
    path: "/model/us.anthropic.claude-sonnet-4-5-20250929-v1%3A0/converse-stream",
    headers: BEARER,
    credential: "AWS_BEARER_TOKEN_BEDROCK",
    cacheMark: '"cachePoint":{"type":"default"}',
  },
  "vertex with Gemini": {
    wire: { ...google, errors: { ...google.errors, ...VERTEX_ERRORS } },
    model: "vertex/gemini-3.5-flash",
    otherModel: "vertex/gemini-2.5-pro",
    env: () => ({ GOOGLE_VERTEX_API_KEY: FAKE_KEY }),
    providers: (origin) => ({ vertex: { base_url: `${origin}/v1` } }),
    path: "/v1/publishers/google/models/gemini-3.5-flash:streamGenerateContent?alt=sse",
    headers: { "x-goog-api-key": FAKE_KEY },
    credential: "GOOGLE_VERTEX_API_KEY",
  },
  "vertex with Claude": {
    wire: { ...anthropic, errors: { ...anthropic.errors, ...VERTEX_ERRORS } },
    model: "vertex/claude-sonnet-4-5@20250929",
    otherModel: "vertex/claude-haiku-4-5@20251001",
    env: (_origin, world) => googleCredentials(world),
    providers: (origin) => ({ vertex: { base_url: `${origin}/v1`, region: "us-east5" } }),
    path: "/v1/projects/shop/locations/us-east5/publishers/anthropic/models/claude-sonnet-4-5@20250929:streamRawPredict",
    headers: BEARER,
    credential: "google.json",
    cacheMark: '"cache_control":{"type":"ephemeral"}',
  },
};

/** A user whose default model is the target's, on a loopback server that follows the script. */
export async function worldWith(target, script, world = new World({ "note.txt": NOTE })) {
  const server = await wireServer(target.wire, script);
  Object.assign(world.env, await target.env(server.origin, world));
  const providers = { ...world.config.providers, ...target.providers?.(server.origin) };
  world.configure({ model: target.model, providers });
  return { world, server, requests: server.requests };
}

/** The run ended with two lines, a cause and a remedy, and with no stack trace and no key. */
export function expectProblem(run, { code = 1, cause, remedy }) {
  const lines = run.stderr.trimEnd().split("\n");
  const problem = lines.slice(lines.findIndex((line) => line.startsWith("paddock: ")));
  expect(problem).toEqual([expect.stringMatching(cause), expect.stringMatching(remedy)]);
  expect(run.stdout + run.stderr).not.toMatch(/^\s+at /m);
  expect(run.stdout + run.stderr).not.toContain(FAKE_KEY);
  expect(run.code).toBe(code);
}
