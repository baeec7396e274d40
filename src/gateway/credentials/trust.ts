import { rootCertificates } from "node:tls";
import { readBounded } from "../../base/config/source-text.ts";
import type { Host } from "../../base/host.ts";
import { LIMITS } from "../../base/limits.ts";
import type { SandboxSpec } from "../../sandbox/backend.ts";

/** Each of these replaces a program's roots, so its file must have them all. */
const BUNDLE_VARIABLES = [
  "SSL_CERT_FILE",
  "CURL_CA_BUNDLE",
  "GIT_SSL_CAINFO",
  "REQUESTS_CA_BUNDLE",
  "PIP_CERT",
  "CARGO_HTTP_CAINFO",
];
const SYSTEM_BUNDLES = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/ca-bundle.pem",
  "/etc/ssl/cert.pem",
];
const BUNDLE = "/etc/paddock-ca-bundle.pem";
/** Node adds this to its own roots, and reads it at each start. */
const EXTRA = "/etc/paddock-ca-extra.pem";
const CERTIFICATE = /-----BEGIN CERTIFICATE-----[\w\s+/=]+-----END CERTIFICATE-----/g;

/** Gives what makes a sandbox's programs trust `authority`, beside all that the host's would. */
export function trusting(authority: string, { env: ofHost }: Host): (spec: SandboxSpec) => SandboxSpec {
  const extra = [authority, ...certificatesIn(ofHost.NODE_EXTRA_CA_CERTS)];
  const system = SYSTEM_BUNDLES.map(certificatesIn).find((found) => found.length > 0) ?? rootCertificates;
  const named = BUNDLE_VARIABLES.flatMap((name) => certificatesIn(ofHost[name]));
  const files = [
    { target: BUNDLE, variables: BUNDLE_VARIABLES, content: pemOf([...extra, ...named, ...system]) },
    { target: EXTRA, variables: ["NODE_EXTRA_CA_CERTS"], content: pemOf(extra) },
  ];
  return (spec) => {
    const env = { ...spec.env };
    const mounts = [...spec.mounts];
    for (const { target, variables, content } of files) {
      mounts.push({ kind: "text", target, content });
      // A file that the run itself names is its own choice, and no path for the host to read.
      const unchosen = variables.filter((name) => env[name] === undefined || env[name] === ofHost[name]);
      for (const name of unchosen) env[name] = target;
    }
    return { ...spec, env, mounts };
  };
}

/** Only those, since a key may be in the same file. */
function certificatesIn(file: string | undefined): string[] {
  if (!file?.startsWith("/")) return [];
  try {
    return String(readBounded(file, LIMITS.certificateFileBytes)).match(CERTIFICATE) ?? [];
  } catch {
    return [];
  }
}

function pemOf(certificates: readonly string[]): string {
  return [...new Set(certificates)].map((each) => `${each.trim()}\n`).join("");
}
