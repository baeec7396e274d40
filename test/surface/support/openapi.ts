import { broken, changed, eachKept, lostFrom, RECEIVED, SENT, within } from "./breaks.ts";
import { schemaComparer } from "./json-schema.ts";

export function openApiBreaks(oldDocument, document) {
  const compare = schemaComparer(oldDocument, document);

  function contentBreaks(old, now, way) {
    return eachKept(old?.content, now?.content, (before, after) =>
      compare(before.schema ?? true, after.schema ?? true, way),
    );
  }

  return eachKept(routesOf(oldDocument), routesOf(document), (old, now) => [
    ...changed("the operationId", old.operationId, now.operationId),
    ...changed("the security", old.security, now.security),
    ...lostFrom(old["x-roles"] ?? [], now["x-roles"] ?? [], "role"),
    ...within("parameters", compare(parametersOf(old), parametersOf(now), SENT)),
    ...within("body", contentBreaks(old.requestBody, now.requestBody, SENT)),
    ...(!old.requestBody && needsBody(now) ? broken("now needs a body") : []),
    ...eachKept(old.responses, now.responses, (before, after) => contentBreaks(before, after, RECEIVED)),
  ]);
}

function routesOf({ paths }) {
  const routes = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => [`${method.toUpperCase()} ${path}`, operation]),
  );
  return Object.fromEntries(routes);
}

/** As the schema of one object. */
function parametersOf({ parameters = [] }) {
  return {
    type: "object",
    properties: Object.fromEntries(parameters.map(({ name, schema }) => [name, schema])),
    required: parameters.filter(({ required }) => required).map(({ name }) => name),
  };
}

function needsBody({ requestBody }) {
  const schemas = Object.values(requestBody?.content ?? {}).map(({ schema }) => schema);
  return schemas.some((schema) => schema?.type !== "object" || schema.required?.length > 0);
}
