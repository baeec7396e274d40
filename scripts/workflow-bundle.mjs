// Bundles the workflows for Temporal's sandbox, so that no worker has to.
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build, transform } from "esbuild";
import { buildOrReuse } from "./build-cache.mjs";

/** A worker wants a source map, though its workflows take no stack trace. */
const EMPTY_MAP = btoa(
  JSON.stringify({ version: 3, file: "workflows.js", sources: [], names: [], mappings: "" }),
);

/** esbuild has compiled the sources already. */
function lean(config) {
  return { ...config, devtool: false, module: { ...config.module, rules: [] } };
}

async function bundle(folder) {
  const { bundleWorkflowCode, DefaultLogger } = await import("@temporalio/worker");
  const logger = new DefaultLogger("ERROR");
  // Otherwise each workflow would load the interpreter anew. All that it keeps is parsed expressions.
  const preloadModules = ["no-stacks.js", "interpret.js"].map((name) => join(folder, name));
  const options = { workflowsPath: join(folder, "all.js"), preloadModules, logger, webpackConfigHook: lean };
  const { code } = await bundleWorkflowCode(options);
  // Each poller parses it twice as it starts. Its first line is a comment with the SDK's version.
  const small = await transform(code, { minifyWhitespace: true, legalComments: "none" });
  const version = code.slice(0, code.indexOf("\n"));
  return `${version}\n${small.code}//# sourceMappingURL=data:application/json;base64,${EMPTY_MAP}\n`;
}

/** Returns the files that it read. */
async function compile(root, folder) {
  const { metafile } = await build({
    absWorkingDir: root,
    entryPoints: {
      all: "src/app/engine/workflows/all.ts",
      "no-stacks": "src/app/engine/workflows/no-stacks.ts",
      interpret: "src/workflows/temporal/interpret.ts",
    },
    outdir: folder,
    splitting: true,
    mainFields: ["module", "main"],
    bundle: true,
    format: "esm",
    target: "node20",
    external: ["@temporalio/*"],
    metafile: true,
  });
  const sdk = ["workflow", "common"].map((name) => `node_modules/@temporalio/${name}`);
  return [...Object.keys(metafile.inputs), ...sdk, "scripts/workflow-bundle.mjs", "tsconfig.json"];
}

/** Writes temporal-workflows.js in `destination`, and returns the files that went into it. */
export function buildWorkflows(root, destination) {
  return buildOrReuse(root, "workflows", destination, async (folder) => {
    // Its name is in the bundle, so it is the same each time.
    const modules = join(root, ".cache/workflow-modules");
    rmSync(modules, { recursive: true, force: true });
    const inputs = await compile(root, modules);
    writeFileSync(join(folder, "temporal-workflows.js"), await bundle(modules));
    return inputs;
  });
}
