import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import type { IncomingMessage, ServerResponse } from "node:http";
import { extname, join } from "node:path";
import { CONSOLE_PATH } from "../../app/access/console-url.ts";
import { builtFile } from "../../base/installation.ts";
import { Problem } from "../../base/problem.ts";

const ASSETS_PATH = `${CONSOLE_PATH}assets/`;

const CONTENT_POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "connect-src 'self'",
  "font-src 'self'",
  "img-src 'self' blob:",
  "frame-ancestors 'none'",
  "base-uri 'none'",
  "form-action 'none'",
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
];

const STRICT_HEADERS = {
  "content-security-policy": CONTENT_POLICY.join("; "),
  "referrer-policy": "no-referrer",
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
};

const MEDIA_TYPES: Record<string, string> = {
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".css": "text/css; charset=utf-8",
  ".txt": "text/plain; charset=utf-8",
  ".json": "application/json",
  ".svg": "image/svg+xml",
  ".png": "image/png",
  ".ico": "image/x-icon",
  ".woff2": "font/woff2",
};

interface Asset {
  bytes: Buffer;
  gzipped: Buffer | undefined;
  mediaType: string;
}

interface Build {
  page: Asset;
  /** By the path that each is served at. */
  assets: Map<string, Asset>;
}

/** The built console. It is read whole, once, so a request's path never reaches the disk. */
export class ConsoleFiles {
  #build: Build | undefined;

  /** Each view has a URL, so whatever is no asset is the page. */
  send(path: string, request: IncomingMessage, response: ServerResponse): void {
    this.#build ??= readBuild(builtFile("console"));
    const isAsset = path.startsWith(ASSETS_PATH);
    const found = isAsset ? this.#build.assets.get(path) : this.#build.page;
    if (!found) throw new Problem("not_found", "The console has no such file.", "Load the page again.");
    const gzipped = acceptsGzip(request) ? found.gzipped : undefined;
    const body = gzipped ?? found.bytes;
    response.appendHeader("vary", "accept-encoding");
    response.writeHead(200, {
      ...STRICT_HEADERS,
      // An asset's name has the hash of its content.
      ...(isAsset && { "cache-control": "public, max-age=31536000, immutable" }),
      ...(gzipped && { "content-encoding": "gzip" }),
      "content-type": found.mediaType,
      "content-length": body.length,
    });
    response.end(body);
  }
}

function readBuild(folder: string): Build {
  const [page, assets] = [join(folder, "index.html"), join(folder, "assets")];
  if (!existsSync(page)) {
    const remedy = "Install Paddock again, or in a checkout run `npm run build`. The API works without it.";
    throw new Problem("unavailable", "This build of Paddock has no console.", remedy);
  }
  const names = readdirSync(assets, { recursive: true, encoding: "utf8" }).filter(
    (name) => !name.endsWith(".gz") && statSync(join(assets, name)).isFile(),
  );
  return {
    page: readAsset(page),
    assets: new Map(names.map((name) => [ASSETS_PATH + name, readAsset(join(assets, name))])),
  };
}

function readAsset(file: string): Asset {
  const twin = `${file}.gz`;
  return {
    bytes: readFileSync(file),
    gzipped: existsSync(twin) ? readFileSync(twin) : undefined,
    mediaType: MEDIA_TYPES[extname(file)] ?? "application/octet-stream",
  };
}

function acceptsGzip({ headers }: IncomingMessage): boolean {
  return (headers["accept-encoding"] ?? "").split(",").some((choice) => {
    const [coding, weight = "q=1"] = choice.split(";").map((part) => part.trim().toLowerCase());
    return coding === "gzip" && Number(weight.slice("q=".length)) > 0;
  });
}
