// Builds the web console.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { gzipSync } from "node:zlib";
import { buildOrReuse } from "./build-cache.mjs";

const COMPRESSIBLE = /\.(js|css|svg)$/;

/** What shapes the result without being a module. */
const SETTINGS = ["scripts/console.mjs", "tsconfig.json", "web/tsconfig.json"];

/** Returns the files that it read. */
async function bundle(root, folder) {
  const { build } = await import("vite");
  const read = [];
  const listing = {
    name: "listing",
    buildEnd() {
      read.push(...this.getModuleIds());
    },
  };
  // Under a test runner's NODE_ENV, React's slow build would be taken.
  process.env.NODE_ENV = "production";
  const { output } = await build({
    configFile: false,
    root: join(root, "web"),
    base: "/console/",
    logLevel: "warn",
    plugins: [listing],
    build: {
      outDir: folder,
      emptyOutDir: true,
      // The content security policy allows no data: URL.
      assetsInlineLimit: 0,
      modulePreload: { polyfill: false },
      // A library's "use client" means nothing in a page that is all client.
      rolldownOptions: {
        onLog: (level, log, show) => log.code === "MODULE_LEVEL_DIRECTIVE" || show(level, log),
      },
    },
  });
  for (const { fileName } of output.filter(({ fileName }) => COMPRESSIBLE.test(fileName))) {
    const file = join(folder, fileName);
    writeFileSync(`${file}.gz`, gzipSync(readFileSync(file), { level: 9 }));
  }
  // What a style sheet imports is no module.
  const styles = readdirSync(join(root, "web/styles")).map((name) => join(root, "web/styles", name));
  const files = [...read, ...styles].filter((file) => file.startsWith(root));
  return [...new Set(files.map((file) => relative(root, file))), ...SETTINGS].sort();
}

/** Writes it to `destination`, and returns the files that went into it. */
export function buildConsole(root, destination) {
  return buildOrReuse(root, "console", destination, (folder) => bundle(root, folder));
}
