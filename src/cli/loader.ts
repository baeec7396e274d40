// The `paddock` executable, and the SDK's way to the same code. It loads the bundle's chunks with the bytecode
// that the build compiled for them, which saves most of the start-up time. V8 ignores another Node's bytecode.
import { openSync, readSync } from "node:fs";
import { Script } from "node:vm";

/** Where each chunk's source, and then its bytecode, lies in chunks.bin. The bundler fills it in. */
declare const PADDOCK_CHUNKS: Record<
  string,
  [position: number, sourceLength: number, bytecodeLength: number]
>;

/** The chunk to start with. The bundler fills it in too. */
declare const PADDOCK_ENTRY: string;

/** The build has wrapped each chunk in a function of these arguments. */
type Chunk = (require: (name: string) => unknown, module: object, dirname: string) => void;

// Held open, so that a run goes on with its own version when Paddock is upgraded meanwhile.
const archive = openSync(`${__dirname}/chunks.bin`, "r");
const loaded = new Map<string, { exports: unknown }>();

function load(name: string): unknown {
  const place = PADDOCK_CHUNKS[name];
  if (!place) return require(name);
  const known = loaded.get(name);
  if (known) return known.exports;

  const [position, sourceLength, bytecodeLength] = place;
  const bytes = Buffer.allocUnsafeSlow(sourceLength + bytecodeLength);
  readSync(archive, bytes, 0, bytes.length, position);
  const options = { filename: name, cachedData: bytes.subarray(sourceLength) };
  const chunk: Chunk = new Script(bytes.toString("latin1", 0, sourceLength), options).runInThisContext();
  const record = { exports: {} };
  loaded.set(name, record);
  chunk(load, record, __dirname);
  return record.exports;
}
load.resolve = require.resolve;

Object.assign(module, { exports: load(PADDOCK_ENTRY) });
