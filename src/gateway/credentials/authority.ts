import "reflect-metadata";
import { webcrypto as crypto, KeyObject } from "node:crypto";
import * as x509 from "@peculiar/x509";
import { addressOf, bareHost } from "../../base/addresses.ts";
import { newId } from "../../base/ids.ts";
import { Secret } from "../../base/secret.ts";
import { nameConstraints } from "./name-constraints.ts";

/** A certificate authority that has signed all that it ever will: its key is not kept. */
export interface Authority {
  certificate: string;
  /** Each host's certificate. */
  issued: ReadonlyMap<string, string>;
  /** The key that those share. */
  serverKey: Secret;
}

const ALGORITHM = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
const NAME_CONSTRAINTS = "2.5.29.30";
const DAY_MS = 24 * 60 * 60 * 1000;
/** Longer than any sandbox lives, and shorter than any client refuses. */
const VALID_DAYS = 365;

/** The extensions are all that strict verification asks for, as in Python from 3.13. */
export async function makeAuthority(hosts: readonly string[]): Promise<Authority> {
  const own = await crypto.subtle.generateKey(ALGORITHM, false, ["sign", "verify"]);
  const server = await crypto.subtle.generateKey(ALGORITHM, true, ["sign", "verify"]);
  const issuer = `O=Paddock, CN=Paddock session ${newId()}`;
  const issuerId = await x509.AuthorityKeyIdentifierExtension.create(own.publicKey, false, crypto);
  const sign = async (subject: string, publicKey: crypto.CryptoKey, extensions: x509.Extension[]) => {
    const subjectId = await x509.SubjectKeyIdentifierExtension.create(publicKey, false, crypto);
    const fields = {
      issuer,
      subject,
      publicKey,
      notBefore: new Date(Date.now() - DAY_MS),
      notAfter: new Date(Date.now() + VALID_DAYS * DAY_MS),
      signingKey: own.privateKey,
      signingAlgorithm: ALGORITHM,
      extensions: [...extensions, subjectId, issuerId],
    };
    return (await x509.X509CertificateGenerator.create(fields, crypto)).toString("pem");
  };

  const certificate = await sign(issuer, own.publicKey, [
    new x509.BasicConstraintsExtension(true, 0, true),
    new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true),
    new x509.Extension(NAME_CONSTRAINTS, true, nameConstraints(hosts)),
  ]);
  const issued = new Map<string, string>();
  // With no common name, which some clients would hold to the constraints as if it were a host.
  for (const host of hosts) issued.set(host, await sign("O=Paddock", server.publicKey, serving(host)));
  const key = KeyObject.from(server.privateKey).export({ type: "pkcs8", format: "pem" });
  return { certificate, issued, serverKey: new Secret(String(key)) };
}

function serving(host: string): x509.Extension[] {
  const type = addressOf(host) === undefined ? "dns" : "ip";
  return [
    new x509.BasicConstraintsExtension(false, undefined, true),
    new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
    new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]),
    new x509.SubjectAlternativeNameExtension([{ type, value: bareHost(host) }]),
  ];
}
