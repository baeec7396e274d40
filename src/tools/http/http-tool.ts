import { effectOfRequest, type HttpToolDefinition } from "../../agents/http-tools.ts";
import { destinationOf } from "../../base/addresses.ts";
import type { JsonObject } from "../../base/json.ts";
import { formatBytes, LIMITS } from "../../base/limits.ts";
import type { ToolResult } from "../../gate/gate.ts";
import { asRefusal } from "../../gateway/refusal.ts";
import { readCapped } from "../../gateway/web/download.ts";
import { type Endpoint, gatedFetch } from "../../gateway/web/fetch.ts";
import { statusText } from "../../gateway/web/read-url.ts";
import { textOf } from "../../gateway/web/text.ts";
import { TOOL_PREFIXES } from "../../policy/tool-rules.ts";
import { declaredInput } from "../json-schema.ts";
import { capped, failure } from "../remote-results.ts";
import { defineTool, done, type Tool, type ToolContext } from "../tool.ts";
import { type HttpRequest, requestOf } from "./request.ts";

const HEADERS = { accept: "application/json, text/*;q=0.9, */*;q=0.5" };
const ADD_PROPERTIES = ["$ref", "allOf", "anyOf", "oneOf", "if", "unevaluatedProperties"];

/** Throws, with a clause, if its schema cannot be used. */
export function inputOf({ input_schema = {} }: HttpToolDefinition) {
  return declaredInput(closed(input_schema));
}

export function httpTool(
  name: string,
  definition: HttpToolDefinition,
  endpoint: Endpoint,
  { schema, inputSchema }: ReturnType<typeof inputOf>,
): Tool {
  const { timeout_seconds = LIMITS.defaultHttpToolSeconds } = definition;
  return defineTool<JsonObject>({
    name: TOOL_PREFIXES.http + name,
    description: definition.description,
    effect: effectOfRequest(definition),
    inputSchema,
    schema: schema.superRefine((input, context) => {
      const request = requestOf(definition, input);
      if ("problem" in request) context.addIssue(request.problem);
    }),
    describe(input) {
      const { method, url } = requestOf(definition, input) as HttpRequest;
      return { summary: `${method} ${url}`, destination: destinationOf(endpoint.url) };
    },
    run: (input, context) =>
      send(requestOf(definition, input) as HttpRequest, endpoint, timeout_seconds, context),
  });
}

/** A field that nobody declared would otherwise reach the API, with the user's credential. */
function closed(schema: JsonObject): JsonObject {
  return ADD_PROPERTIES.some((key) => key in schema) ? schema : { additionalProperties: false, ...schema };
}

async function send(
  { url, method, body }: HttpRequest,
  endpoint: Endpoint,
  seconds: number,
  context: ToolContext,
): Promise<ToolResult> {
  const { network, policy } = context;
  const patience = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  const onConnected = () => {
    timer ??= setTimeout(() => patience.abort(), seconds * 1000);
  };
  try {
    const route = {
      dialler: await network.dialler(),
      policy,
      endpoint,
      via: "http_tool" as const,
      onConnected,
    };
    const headers = body === undefined ? HEADERS : { ...HEADERS, "content-type": "application/json" };
    const response = await gatedFetch(route, url, { method, headers, body, signal: patience.signal });
    const content = await readCapped(response.body ?? []);
    // A reply with no length would seem to have ended.
    patience.signal.throwIfAborted();
    const { status } = response;
    const got = { url, status, contentType: response.headers.get("content-type") ?? "", ...content };
    const size = formatBytes(content.body.length);
    const text = await textOf(got, network.parts.signal).catch(
      () => `[${size} that cannot be shown as text]`,
    );
    const answer = `The server answered ${statusText(status)}.`;
    if (!response.ok) return failure(answer, context, content.body.length > 0 ? text : "");
    return done(capped(text || answer, context, content.isCut), `${statusText(status)}, ${size}`);
  } catch (error) {
    network.parts.signal.throwIfAborted();
    if (patience.signal.aborted) {
      const doubt = method === "GET" ? "" : " The request may still have had its effect.";
      return failure(`${url.host} took more than ${seconds} s.${doubt}`, context);
    }
    const { status, message } = asRefusal(error, `The request to ${url.host}`);
    return { ...failure(message, context), outcome: status === 403 ? "denied" : "failed" };
  } finally {
    clearTimeout(timer);
  }
}
