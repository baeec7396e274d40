import { collect, eventually, framesOf } from "./server.ts";

export const put = (server, name, definition, more = {}, options = undefined) =>
  server.ok("PUT", `/api/workflows/${name}`, { definition, ...more }, options);

export const start = (server, workflow, more = {}, options = undefined) =>
  server.ok("POST", "/api/runs", { workflow, ...more }, options);

/** Stores these steps as a workflow, and starts a run of it. */
export async function startSteps(server, steps, more = {}, options = undefined) {
  await put(server, "flow", { steps }, {}, options);
  return start(server, "flow", more, options);
}

export async function eventsOf(server, { id }, query = "", options = undefined) {
  const response = await server.fetch("GET", `/api/runs/${id}/stream${query}`, options);
  return (await collect(framesOf(response))).map(({ data }) => data);
}

/** The result, once the run has ended or needs something from outside. */
export async function settled(server, run, options = undefined) {
  return (await eventsOf(server, run, "", options)).at(-1);
}

export const statusOf = (server, { id }, options = undefined) =>
  server.ok("GET", `/api/runs/${id}`, undefined, options);

export const reaches = (server, run, status, options = undefined) =>
  eventually(async () => (await statusOf(server, run, options)).status, status);

export const ask = (id, prompt = id, more = {}) => ({ id, model: { prompt }, ...more });

/** The last message of each request that the model got. */
export const promptsTo = (model) => model.requests.map(({ body }) => body.messages.at(-1).content);

export async function warningsOf(stopping) {
  const lines = (await stopping).stderr
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));
  return lines.filter(({ level }) => level === "warn" || level === "error").map(({ msg }) => msg);
}
