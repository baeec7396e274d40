import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { API, ModuleKind, ScriptTarget } from "typescript/sync";
import { expect, onTestFinished, test } from "vitest";
import { REPOSITORY, scratchFolder } from "./support/world.ts";

/** Each class, its file, and where the redactor is among its constructor's arguments. */
const SINKS = [
  ["EventLog", "events/event-log.ts", "[2].redactor"],
  ["AuditTrail", "audit/trail.ts", "[0].redactor"],
  ["Log", "telemetry/log.ts", "[0]"],
  ["Tracer", "telemetry/tracer.ts", "[0]"],
  ["Metrics", "telemetry/metrics.ts", "[0]"],
  ["Terminal", "cli/terminal.ts", "[2]"],
];

const OPTIONS = {
  strict: true,
  target: ScriptTarget.ES2023,
  module: ModuleKind.Preserve,
  allowImportingTsExtensions: true,
  noEmit: true,
  types: [],
};

const importOf = (name, file) => `import { ${name} } from ${JSON.stringify(join(REPOSITORY, "src", file))};`;

test("no sink can be constructed without the redactor", () => {
  const folder = scratchFolder();
  const sinks = [
    ...SINKS.map(([name, file, place]) => [name, importOf(name, file), place]),
    ["Careless", "declare class Careless { constructor(redactor?: Redactor); }", "[0]"],
  ];
  for (const [name, declaration, place] of sinks) {
    const lines = [
      importOf("Redactor", "base/redactor.ts"),
      declaration,
      `declare const given: ConstructorParameters<typeof ${name}>;`,
      `const redactor: Redactor = given${place};`,
    ];
    writeFileSync(join(folder, `${name}.ts`), lines.join("\n"));
  }

  const api = new API();
  onTestFinished(() => api.close());
  const names = sinks.map(([name]) => name);
  const fileOf = (name) => join(folder, `${name}.ts`);
  const program = api.createProgram(names.map(fileOf), OPTIONS);
  const lacking = names.filter((name) => program.getSemanticDiagnostics([fileOf(name)]).length > 0);
  expect(lacking).toEqual(["Careless"]);
});
