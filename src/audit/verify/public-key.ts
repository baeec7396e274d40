import { createPublicKey, type KeyObject, verify } from "node:crypto";
import { badFile, readBounded } from "../../base/config/source-text.ts";
import { decodeText } from "../../base/encodings.ts";
import { LIMITS } from "../../base/limits.ts";
import { keyId, pemOf, type SigningKey } from "../key.ts";

export interface PublicKey {
  id: string;
  pem: string;
  signed(text: string, signature: string): boolean;
}

const PEM = /-----BEGIN PUBLIC KEY-----([\sA-Za-z0-9+/=]*)-----END PUBLIC KEY-----/;

export function readPublicKey(file: string): PublicKey {
  const key = publicKeyIn(decodeText(readBounded(file, LIMITS.configFileBytes)));
  if (!key) {
    const remedy = "Save the output of `paddock audit key`, from the installation that made the trail.";
    throw badFile(file, "not an Ed25519 public key in PEM form.", remedy);
  }
  return key;
}

export function publicKeyIn(text: string): PublicKey | undefined {
  const key = parseKey(text);
  return key?.asymmetricKeyType === "ed25519" ? verifierOf(key) : undefined;
}

export function publicHalfOf({ publicPem }: SigningKey): PublicKey {
  return verifierOf(createPublicKey(publicPem));
}

function verifierOf(key: KeyObject): PublicKey {
  const pem = pemOf(key);
  return {
    id: keyId(pem),
    pem,
    signed: (text, signature) =>
      /^[0-9a-f]{128}$/.test(signature) &&
      verify(null, Buffer.from(text), key, Buffer.from(signature, "hex")),
  };
}

/** Node would also take a private key or a certificate. */
function parseKey(text: string): KeyObject | undefined {
  try {
    return createPublicKey({
      key: Buffer.from(PEM.exec(text)?.[1] ?? "", "base64"),
      format: "der",
      type: "spki",
    });
  } catch {
    return undefined;
  }
}
