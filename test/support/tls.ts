import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { isIP } from "node:net";
import { join } from "node:path";
import { requireProgram, scratchFolder } from "./world.ts";

const NEW_CERTIFICATE = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2".split(" ");

/**
 * A certificate authority for one test. `env` makes Node, git and curl trust it, and `tls` is a key and a
 * certificate for loopback, which `loopbackServer` and `gitRemote` take.
 */
export function testAuthority() {
  const folder = scratchFolder();
  let issued = 0;

  function certify(name, subject, extensions, signer = []) {
    const files = ["-keyout", `${name}.key`, "-out", `${name}.pem`];
    const added = extensions.flatMap((extension) => ["-addext", extension]);
    const args = [...NEW_CERTIFICATE, "-subj", `/CN=${subject}`, ...files, ...added, ...signer];
    execFileSync(requireProgram("openssl"), args, { cwd: folder, stdio: "pipe" });
    const read = (ending) => readFileSync(join(folder, `${name}.${ending}`), "utf8");
    return { key: read("key"), cert: read("pem") };
  }

  /** A server's key and certificate for these names and addresses. */
  function issue(...hosts) {
    const names = hosts.map((host) => `${isIP(host) ? "IP" : "DNS"}:${host}`);
    const extensions = [`subjectAltName=${names.join(",")}`, "basicConstraints=critical,CA:FALSE"];
    issued += 1;
    return certify(`server-${issued}`, "Test server", extensions, ["-CA", "ca.pem", "-CAkey", "ca.key"]);
  }

  const { cert } = certify("ca", "Test authority", ["keyUsage=critical,keyCertSign"]);
  const file = join(folder, "ca.pem");
  return {
    cert,
    file,
    env: { NODE_EXTRA_CA_CERTS: file, GIT_SSL_CAINFO: file, SSL_CERT_FILE: file },
    tls: issue("127.0.0.1", "localhost"),
    issue,
  };
}
