// The package's type declarations. They import nothing from outside, so a user needs no other package for them.
import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

const IMPORTED = /(?<=from "|import\(")[^"]+/g;

export function writeDeclarations(root, output) {
  const sdk = join(root, "src/sdk");
  const emitted = join(output, "emitted");
  const sources = readdirSync(sdk, { recursive: true }).filter((file) => file.endsWith(".ts"));
  // Unchecked and unresolved, this takes a tenth of the time. `npm run check` does the checking.
  const quickly = ["--ignoreConfig", "--noCheck", "--noResolve", "--declaration", "--emitDeclarationOnly"];
  const args = [...quickly, "--rootDir", ".", "--outDir", emitted, ...sources];
  execFileSync(process.execPath, [join(root, "node_modules/typescript/bin/tsc"), ...args], {
    cwd: sdk,
    stdio: "inherit",
  });

  const reached = new Set(["index.ts"]);
  for (const file of reached) {
    const name = file.replace(/\.ts$/, ".d.ts");
    const text = readFileSync(join(emitted, name), "utf8").replace(IMPORTED, (specifier) => {
      const target = join(dirname(file), specifier);
      if (!sources.includes(target)) throw new Error(`The types of src/sdk/${file} need ${specifier}.`);
      reached.add(target);
      return specifier.replace(/\.ts$/, ".js");
    });
    mkdirSync(dirname(join(output, "types", name)), { recursive: true });
    writeFileSync(join(output, "types", name), text);
  }
  rmSync(emitted, { recursive: true });
  // As CommonJS, which both `require` and `import` can have.
  writeFileSync(join(output, "types/package.json"), '{ "type": "commonjs" }\n');
  writeFileSync(join(output, "index.d.mts"), 'export * from "./types/index.js";\n');
}
