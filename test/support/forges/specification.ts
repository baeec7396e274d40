import { readFileSync } from "node:fs";
import { Ajv } from "ajv";

const BLANKS = { string: "", integer: 0, number: 0, boolean: false };

/** An extract of a published API, by which both requests and replies are judged. */
export function specification(name) {
  const { operations, schemas } = JSON.parse(readFileSync(new URL(`${name}.json`, import.meta.url), "utf8"));
  const [exact, coercing] = [new Ajv({ strict: false }), new Ajv({ strict: false, coerceTypes: true })];
  const compiled = new Map();
  function faultsOf(key, ajv, schema, value) {
    if (!compiled.has(key)) compiled.set(key, ajv.compile({ ...schema, schemas }));
    const check = compiled.get(key);
    return check(value) ? [] : [`${key}: ${ajv.errorsText(check.errors)}`];
  }
  const resolved = (schema) => (schema.$ref ? schemas[schema.$ref.split("/").pop()] : schema);

  /** `given`, with a blank for each required field that it lacks. */
  function filled(reference, given) {
    const schema = resolved(reference);
    if (Array.isArray(given)) return given.map((item) => filled(schema.items, item));
    if (given === null || (given !== undefined && schema.type !== "object")) return given;
    if (given === undefined && schema.nullable) return null;
    if (schema.type === "array") return [];
    if (schema.type !== "object") return schema.enum?.[0] ?? BLANKS[schema.type];
    const required = (schema.required ?? []).filter((key) => schema.properties?.[key]);
    const fields = required.map((key) => [key, filled(schema.properties[key], given?.[key])]);
    return { ...given, ...Object.fromEntries(fields) };
  }

  return {
    /** The operation that a request is for, with the parameters in its path. */
    match(method, path) {
      for (const operation of operations.filter((each) => each.method === method)) {
        const found = new RegExp(`^${operation.path.replace(/\{\w+\}/g, "([^/]+)")}$`).exec(path);
        if (found) return { operation, parameters: found.slice(1).map(decodeURIComponent) };
      }
      return {};
    },
    faultsOfRequest(operation, query, body) {
      const closed = (schema) => ({ type: "object", ...schema, additionalProperties: false });
      return [
        ...faultsOf(`${operation.id} query`, coercing, closed({ properties: operation.query }), { ...query }),
        ...(operation.body ? faultsOf(`${operation.id} body`, exact, closed(operation.body), body) : []),
      ];
    },
    reply(operation, status, given) {
      const schema = operation.replies[status];
      if (!schema) return { json: given, faults: [`${operation.id} has no reply ${status}`] };
      const json = filled(schema, given);
      return { json, faults: faultsOf(`${operation.id} ${status}`, exact, schema, json) };
    },
  };
}
