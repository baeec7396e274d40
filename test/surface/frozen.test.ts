import { cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import * as z from "zod";
import { jsonSchemaOf } from "../../src/app/policy/json-schemas.ts";
import { SETTINGS, variableOf } from "../../src/app/service/settings.ts";
import { EXEC_EXIT_CODES, EXIT_CODES } from "../../src/cli/exit-codes.ts";
import { buildProgram } from "../../src/cli/program.ts";
import { frameSchema } from "../../src/frames/schema.ts";
import { openApiDocument } from "../../src/server/openapi.ts";
import { REPOSITORY } from "../support/world.ts";
import { changed, eachKept, linesOf, within } from "./support/breaks.ts";
import { commandBreaks, commandsOf } from "./support/command-line.ts";
import { writtenBreaks } from "./support/json-schema.ts";
import { openApiBreaks } from "./support/openapi.ts";
import { sdkBreaks } from "./support/sdk-types.ts";

const FROZEN = join(REPOSITORY, "test/surface/frozen");
const TYPES = join(REPOSITORY, "dist/types");

/** Set by `node scripts/freeze.mjs`. */
const IS_RECORDING = process.env.PADDOCK_TEST_FREEZE === "1";

/** Each is kept as frozen/NAME.json. */
const PARTS = {
  commands: {
    read: async () => commandsOf(await buildProgram(undefined, () => {})),
    compare: commandBreaks,
  },
  "exit-codes": {
    read: () => ({ paddock: EXIT_CODES, "paddock exec": EXEC_EXIT_CODES }),
    compare: (old, now) =>
      eachKept(old, now, (before, after) =>
        eachKept(before, after, (was, is) => changed("the code", was, is)),
      ),
  },
  settings: { read: settingSchemas, compare: (old, now) => eachKept(old, now, writtenBreaks) },
  files: { read: fileSchemas, compare: (old, now) => eachKept(old, now, writtenBreaks) },
  frame: { read: () => z.toJSONSchema(frameSchema, { io: "input" }), compare: writtenBreaks },
  openapi: { read: openApiDocument, compare: openApiBreaks },
};

/** By variable. Their keys are in the schema of config.yaml. */
function settingSchemas() {
  const entries = Object.entries(SETTINGS).map(([name, { schema, fallback }]) => [
    variableOf(name),
    { ...z.toJSONSchema(schema, { io: "input" }), $schema: undefined, default: fallback },
  ]);
  return Object.fromEntries(entries);
}

function fileSchemas() {
  const kinds = readdirSync(join(REPOSITORY, "schemas")).map((name) => name.replace(".schema.json", ""));
  return Object.fromEntries(kinds.map((kind) => [kind, JSON.parse(jsonSchemaOf(kind))]));
}

/** Prose is no part of the surface. */
function withoutProse(key, value) {
  return ["description", "summary"].includes(key) && typeof value === "string" ? undefined : value;
}

/** Only a recording may lack a snapshot, and it then writes the first. */
function isCompared(path) {
  return !IS_RECORDING || existsSync(path);
}

test("nothing that was released is removed or narrowed (docs/compatibility.md)", async () => {
  const breaks = [];
  const texts = new Map();
  for (const [name, { read, compare }] of Object.entries(PARTS)) {
    const file = join(FROZEN, `${name}.json`);
    const text = JSON.stringify(await read(), withoutProse);
    texts.set(file, text);
    if (!isCompared(file)) continue;
    breaks.push(...within(name, compare(JSON.parse(readFileSync(file, "utf8")), JSON.parse(text))));
  }
  const sdk = join(FROZEN, "sdk");
  if (isCompared(sdk)) {
    breaks.push(...within("sdk", sdkBreaks([[join(sdk, "index.d.ts"), join(TYPES, "index.d.ts")]]).flat()));
  }
  expect(linesOf(breaks)).toEqual([]);

  if (!IS_RECORDING) return;
  rmSync(sdk, { recursive: true, force: true });
  cpSync(TYPES, sdk, { recursive: true });
  for (const [file, text] of texts) writeFileSync(file, text);
});
