import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { gzipSync } from "node:zlib";
import { loopbackServer } from "./loopback.ts";
import { scratchFolder, writeFiles } from "./world.ts";

/** A private npm registry on a free loopback port. It speaks HTTPS with the `tls` of a `testAuthority`, and demands `token`. */
export async function npmRegistry({ tls, token }) {
  const packages = new Map();
  const tarballs = new Map();
  const server = await loopbackServer(
    ({ url, headers }, response) => {
      const json = (status, value) => {
        const isZipped = headers["accept-encoding"]?.includes("gzip");
        const coding = isZipped && { "content-encoding": "gzip" };
        response.writeHead(status, { "content-type": "application/json", ...coding });
        response.end(isZipped ? gzipSync(JSON.stringify(value)) : JSON.stringify(value));
      };
      if (headers.authorization !== `Bearer ${token}`) return json(401, { error: "authentication required" });
      const path = decodeURIComponent(url).slice(1);
      if (tarballs.has(path)) return response.end(tarballs.get(path));
      if (!packages.has(path)) return json(404, { error: "not found" });
      const versions = Object.entries(packages.get(path)).map(([version, { manifest, file, integrity }]) => [
        version,
        { ...manifest, dist: { tarball: `https://${headers.host}/${file}`, integrity } },
      ]);
      const latest = versions.at(-1)[0];
      json(200, { name: path, "dist-tags": { latest }, versions: Object.fromEntries(versions) });
    },
    { tls },
  );

  /** `files` are those beside its package.json. */
  function publish(name, files, version = "1.0.0") {
    const folder = scratchFolder();
    const manifest = { name, version };
    writeFiles(`${folder}/package`, { "package.json": JSON.stringify(manifest), ...files });
    const tarball = execFileSync("tar", ["-cz", "-C", folder, "package"]);
    const file = `${name}/-/${name.split("/").at(-1)}-${version}.tgz`;
    const integrity = `sha512-${createHash("sha512").update(tarball).digest("base64")}`;
    tarballs.set(file, tarball);
    packages.set(name, { ...packages.get(name), [version]: { manifest, file, integrity } });
  }
  return { ...server, host: `127.0.0.1:${server.port}`, publish };
}
