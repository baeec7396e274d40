// Bundles Paddock into dist/: the executable, the SDK, the programs that they start, chunks that load on demand, and the console.
import { createHash, randomUUID } from "node:crypto";
import {
  chmodSync,
  copyFileSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { basename, join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { setFlagsFromString } from "node:v8";
import { Script } from "node:vm";
import { build, transform } from "esbuild";
import { buildConsole } from "./console.mjs";
import { writeDeclarations } from "./sdk-types.mjs";
import { buildWorkflows } from "./workflow-bundle.mjs";

const root = fileURLToPath(new URL("..", import.meta.url));
const output = join(root, `dist.${process.pid}.tmp`);
const common = { absWorkingDir: root, bundle: true, platform: "node", target: "node20", logLevel: "warning" };

const GRAMMARS = ["typescript", "tsx", "python", "go", "java", "rust"];

/** What runs in a process or thread of its own. The preload runs in whatever Node a project has. */
const PROGRAMS = [
  { entryPoints: { guest: "src/sandbox/guest/main.ts", doorman: "src/sandbox/guest/doorman.ts" } },
  { entryPoints: { porter: "src/sandbox/guest/porter.ts" } },
  { entryPoints: { probe: "src/sandbox/seatbelt/probe-main.ts" } },
  { entryPoints: { undertaker: "src/sandbox/seatbelt/undertaker-main.ts" } },
  { entryPoints: { "page-text": "src/gateway/web/page-text-worker.ts" } },
  { entryPoints: { "plugin-host": "src/tools/plugins/host/main.ts" } },
  { entryPoints: { "plugin-resolver": "src/tools/plugins/host/resolver.ts" } },
  { entryPoints: { "fetch-preload": "src/gateway/fetch-preload.ts" }, target: "node12" },
];

/** The code index's thread, and its parsers. Its cache is kept for as long as these stay the same. */
async function buildCodeIndex() {
  const grammars = join(root, "node_modules/@vscode/tree-sitter-wasm/wasm");
  const parsers = {
    runtime: join(root, "node_modules/web-tree-sitter/web-tree-sitter.wasm"),
    ...Object.fromEntries(GRAMMARS.map((name) => [name, join(grammars, `tree-sitter-${name}.wasm`)])),
  };
  const { outputFiles, metafile } = await build({
    ...common,
    entryPoints: ["src/code-index/thread/main.ts"],
    // Its other form finds itself by `import.meta`, which a script lacks.
    alias: { "web-tree-sitter": "./node_modules/web-tree-sitter/web-tree-sitter.cjs" },
    mainFields: ["module", "main"],
    plugins: [englishOnly],
    write: false,
    metafile: true,
  });
  const [{ text }] = outputFiles;
  const id = createHash("sha256").update(text);
  mkdirSync(join(output, "grammars"));
  for (const [name, file] of Object.entries(parsers)) {
    const bytes = readFileSync(file);
    id.update(bytes);
    writeFileSync(join(output, `grammars/${name}.wasm`), bytes);
  }
  const head = `"use strict";const PADDOCK_INDEX_ID = "${id.digest("hex").slice(0, 32)}";\n`;
  writeFileSync(join(output, "code-index.cjs"), head + text);
  return [...Object.keys(metafile.inputs), "node_modules/@vscode/tree-sitter-wasm/wasm"];
}

/** `import { z } from "zod"` in the provider packages would otherwise bring in fifty languages. */
const englishOnly = {
  name: "english-only",
  setup(bundler) {
    bundler.onLoad({ filter: /zod\/v4\/locales\/index\.js$/ }, () => ({
      contents: 'export { default as en } from "./en.js";',
    }));
  },
};

/** Copies of zod share their settings through a global, so a program that embeds Paddock would share its own. */
const privateZod = {
  name: "private-zod",
  setup(bundler) {
    bundler.onLoad({ filter: /zod\/v4\/core\/(core|registries)\.js$/ }, ({ path }) => ({
      contents: `const globalThis = {};\n${readFileSync(path, "utf8")}`,
    }));
  },
};

/** See src/models/json-events.ts. The build fails if a new version of the SDK no longer has this function. */
const directEvents = {
  name: "direct-events",
  setup(bundler) {
    bundler.onLoad({ filter: /@ai-sdk\/provider-utils\/dist\/index\.mjs$/ }, ({ path }) => {
      const source = readFileSync(path, "utf8");
      const original = /^function parseJsonEventStream\(\{\s*stream,\s*schema[^}]*\}\) \{$.*?^\}$/ms;
      if (!original.test(source)) throw new Error(`${path} has no parseJsonEventStream to replace.`);
      const replacement = `import { readJsonEvents } from ${JSON.stringify(join(root, "src/models/json-events.ts"))};
        function parseJsonEventStream({ stream, schema }) {
          return readJsonEvents(stream, (text) => safeParseJSON({ text, schema }));
        }`;
      return { contents: source.replace(original, () => replacement) };
    });
  },
};

/** What a command that opens the store and starts a sandbox cannot do without. */
const CORE = ["src/app/app.ts", "src/app/turn/exec.ts"];
/** The help and the shell's completions need no more than this. */
const WITHOUT_CORE = join(root, "src/cli/declarations/all.ts");

/**
 * esbuild makes a chunk for each set of dynamic imports that reach a module, which would cut the core into over a
 * hundred, each slow to load. So every dynamic import is made to reach all of it.
 */
const wholeCore = {
  name: "whole-core",
  setup(bundler) {
    bundler.onResolve({ filter: /\.ts$/ }, ({ kind, path, resolveDir }) => {
      const file = join(resolveDir, path);
      if (kind !== "dynamic-import" || file === WITHOUT_CORE) return undefined;
      return { path: relative(root, file), namespace: "with-core" };
    });
    bundler.onLoad({ filter: /./, namespace: "with-core" }, ({ path }) => {
      const imports = CORE.map((file) => `import "./${file}";`);
      return { contents: [...imports, `export * from "./${path}";`].join("\n"), resolveDir: root };
    });
  },
};

/** esbuild would define each export twice, one getter on top of another, which is slow to load and to call. */
function withPlainExports(chunk) {
  return chunk.replace(/\nexport \{([\w\s,$]*)\};\n$/, (_, list) => {
    const getters = [...list.matchAll(/([\w$]+)(?: as ([\w$]+))?/g)].map(
      ([, local, name = local]) => `get ${name}() { return ${local}; }`,
    );
    return `\nmodule.exports = { __proto__: { __esModule: true }, ${getters.join(", ")} };`;
  });
}

/**
 * esbuild splits only ES modules, and Node 20 caches bytecode only for scripts. So the chunks are split as
 * modules and then each is turned into a function, which src/cli/loader.ts calls.
 */
async function buildChunks() {
  const { outputFiles, metafile } = await build({
    ...common,
    entryPoints: { main: "src/cli/main.ts", local: "src/sdk/local.ts" },
    format: "esm",
    splitting: true,
    mainFields: ["module", "main"],
    outdir: "chunks",
    external: ["@temporalio/*"],
    write: false,
    metafile: true,
    plugins: [englishOnly, privateZod, directEvents, wholeCore],
    define: { PADDOCK_BUILD_ID: JSON.stringify(randomUUID()) },
  });
  const chunks = [];
  for (const file of outputFiles) {
    const { code } = await transform(withPlainExports(file.text), {
      format: "cjs",
      target: "node20",
      minify: true,
      supported: { "dynamic-import": false },
    });
    // The loader reads Latin-1, which is faster; esbuild leaves regular expressions and comments unescaped.
    const ascii = code.replace(/[^\0-\x7f]/g, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`);
    const source = `(function(require,module,__dirname){${ascii}\n})`;
    chunks.push({ name: `./${basename(file.path)}`, source });
  }
  return { chunks, inputs: Object.keys(metafile.inputs) };
}

/** Compiles every function ahead. The flag is put back first, or V8 would reject the result as another's. */
function bytecodeOf(source) {
  setFlagsFromString("--no-lazy");
  const script = new Script(source);
  setFlagsFromString("--lazy");
  return script.createCachedData();
}

/** One file for all chunks, since a command loads dozens of them. */
function archiveOf(chunks) {
  const pieces = [];
  const index = {};
  let position = 0;
  for (const { name, source } of chunks) {
    const bytecode = bytecodeOf(source);
    pieces.push(Buffer.from(source, "latin1"), bytecode);
    index[name] = [position, source.length, bytecode.length];
    position += source.length + bytecode.length;
  }
  return { archive: Buffer.concat(pieces), index };
}

/** A program that loads one chunk, and through it the others. */
function buildLoader(name, entry, index, options) {
  return build({
    ...common,
    ...options,
    entryPoints: ["src/cli/loader.ts"],
    outfile: join(output, name),
    define: { PADDOCK_CHUNKS: JSON.stringify(index), PADDOCK_ENTRY: JSON.stringify(entry) },
  });
}

/** The SDK is a small bundle of its own, with readable stack traces. Only `Paddock.open()` loads the chunks. */
async function buildSdk(index) {
  const localApart = {
    name: "local-apart",
    setup: (bundler) =>
      bundler.onResolve({ filter: /^\.\/local\.ts$/ }, () => ({ path: "./local.cjs", external: true })),
  };
  await build({
    ...common,
    entryPoints: ["src/sdk/index.ts"],
    outfile: join(output, "index.cjs"),
    supported: { "dynamic-import": false },
    plugins: [localApart],
  });
  await buildLoader("local.cjs", "./local.js", index);
  // One copy for both kinds of module, so that `instanceof` holds between them.
  writeFileSync(join(output, "index.mjs"), 'export * from "./index.cjs";\n');
  writeDeclarations(root, output);
}

function licencesOf(inputs) {
  const folders = inputs.flatMap((input) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0] ?? []);
  const notices = [...new Set(folders)].sort().map((folder) => {
    const { name, version, license } = JSON.parse(readFileSync(join(root, folder, "package.json"), "utf8"));
    const file = readdirSync(join(root, folder)).find((entry) => /^licen[cs]e/i.test(entry));
    return `${name} ${version} (${license})\n\n${file ? readFileSync(join(root, folder, file), "utf8") : ""}`;
  });
  return notices.join(`\n${"-".repeat(80)}\n`);
}

/** For the image of `mcp deploy`, which installs only what is not bundled. */
function runtimeLock() {
  const { packages, ...lock } = JSON.parse(readFileSync(join(root, "package-lock.json"), "utf8"));
  const { devDependencies: _, ...own } = packages[""];
  const needed = Object.entries(packages).filter(([, { dev }]) => !dev);
  return JSON.stringify({ ...lock, packages: { ...Object.fromEntries(needed), "": own } }, null, 2);
}

try {
  mkdirSync(output);
  const { chunks, inputs } = await buildChunks();
  const { archive, index } = archiveOf(chunks);
  for (const program of PROGRAMS) {
    const placed = { outdir: output, outExtension: { ".js": ".cjs" }, metafile: true };
    const { metafile } = await build({ ...common, ...placed, ...program });
    inputs.push(...Object.keys(metafile.inputs));
  }
  inputs.push(...(await buildCodeIndex()));
  inputs.push(...(await buildConsole(root, join(output, "console"))));
  inputs.push(...(await buildWorkflows(root, output)));
  await buildLoader("paddock.cjs", "./main.js", index, { banner: { js: "#!/usr/bin/env node" } });
  await buildSdk(index);
  writeFileSync(join(output, "chunks.bin"), archive);
  writeFileSync(join(output, "THIRD-PARTY-LICENSES.txt"), licencesOf(inputs));
  writeFileSync(join(output, "runtime-lock.json"), runtimeLock());
  copyFileSync(join(root, "src/app/ci/github-workflow.yml"), join(output, "github-workflow.yml"));
  chmodSync(join(output, "paddock.cjs"), 0o755);
  rmSync(join(root, "dist"), { recursive: true, force: true });
  renameSync(output, join(root, "dist"));
} finally {
  rmSync(output, { recursive: true, force: true });
}
