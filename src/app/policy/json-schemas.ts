import * as z from "zod";
import { agentSchema } from "../../agents/schema.ts";
import { ownPolicySchema } from "../../policy/schema.ts";
import { templateSchema } from "../../templates/schema.ts";
import { workflowSchema } from "../../workflows/definition/schema.ts";
import { configSchema } from "../config-schema.ts";

const SCHEMAS = {
  policy: ownPolicySchema,
  config: configSchema,
  agent: agentSchema,
  workflow: workflowSchema,
  template: templateSchema,
};
export type FileKind = keyof typeof SCHEMAS;

/** The JSON Schema of a kind of file, as text. It accepts what the config reader does. */
export function jsonSchemaOf(kind: FileKind): string {
  const { $schema, ...rest } = z.toJSONSchema(SCHEMAS[kind], {
    target: "draft-7",
    io: "input",
    unrepresentable: "any",
    override({ jsonSchema }) {
      if (jsonSchema.additionalProperties === false) jsonSchema.patternProperties = { "^x-": {} };
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
      // A section or list whose lines are all commented out.
      const { type } = jsonSchema;
      if (type === "object" || type === "array") Object.assign(jsonSchema, { type: [type, "null"] });
    },
  });
  return `${JSON.stringify({ $schema, title: `Paddock ${kind} file`, ...rest }, null, 2)}\n`;
}
