// The `paddock` executable. It loads the bundle's chunks with the bytecode that the build compiled for
// them, which saves most of the start-up time. V8 ignores bytecode from another version of Node.
import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { Script } from "node:vm";

const requireInstalled = createRequire(__filename);
const loaded = new Map<string, { exports: unknown }>();

/** The build has wrapped each chunk in a function of these arguments. */
type Chunk = (require: (name: string) => unknown, module: object, filename: string, dirname: string) => void;

function load(name: string): unknown {
  if (!name.startsWith("./")) return requireInstalled(name);
  let module = loaded.get(name);
  if (!module) {
    module = { exports: {} };
    loaded.set(name, module);
    const filename = join(__dirname, "chunks", name);
    const cachedData = existsSync(`${filename}.v8`) ? readFileSync(`${filename}.v8`) : undefined;
    const chunk: Chunk = new Script(readFileSync(filename, "latin1"), {
      filename,
      cachedData,
    }).runInThisContext();
    chunk(load, module, __filename, __dirname);
  }
  return module.exports;
}

load("./main.js");
