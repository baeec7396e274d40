import { createPrivateKey, createPublicKey, generateKeyPairSync, type KeyObject, sign } from "node:crypto";
import { existsSync, linkSync, readFileSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { errorCode, ifPresent, PaddockError } from "../base/errors.ts";
import { sha256 } from "../base/sha256.ts";
import { flushToDisk, privateFolder, writeStateFile } from "../base/state-files.ts";
import type { Store } from "../store/store.ts";
import { auditFiles } from "./files.ts";
import { linkOf, type Signer } from "./line.ts";
import { lastCheckpoint } from "./rows.ts";

export interface SigningKey extends Signer {
  publicPem: string;
}

export function pemOf(publicKey: KeyObject): string {
  return String(publicKey.export({ type: "spki", format: "pem" }));
}

/** The start of the SHA-256 of the key's DER form. */
export function keyId(publicPem: string): string {
  return sha256(Buffer.from(publicPem.replace(/-----[A-Z ]+-----/g, ""), "base64")).slice(0, 32);
}

/** The installation's key. It is made on first use, and never in place of one that has signed. */
export async function openSigningKey(home: string, store: Store): Promise<SigningKey> {
  const files = auditFiles(home);
  // In the reverse of the order of their making, so that another process's first use is not taken for a loss.
  const checkpoint = await lastCheckpoint(store);
  const publishedPem = ifPresent(() => readFileSync(files.publicKey, "latin1"));
  if (!existsSync(files.privateKey)) {
    if (checkpoint || publishedPem !== undefined) throw keyProblem(files.privateKey, "is missing");
    privateFolder(files.folder);
    createKey(files.privateKey);
  }

  const { privateKey, publicPem } = readKeyPair(files.privateKey);
  const id = keyId(publicPem);
  if (checkpoint && linkOf(checkpoint.line) && !checkpoint.line.includes(`"key":"${id}"`)) {
    throw keyProblem(files.privateKey, "was replaced: it is not the one that signed the trail");
  }
  if (publishedPem === undefined) writeStateFile(files.publicKey, publicPem);
  else if (keyId(publishedPem) !== id) {
    throw keyProblem(files.publicKey, `does not belong to ${files.privateKey}, so one of them was replaced`);
  }
  return { id, publicPem, sign: (text) => sign(null, Buffer.from(text), privateKey).toString("hex") };
}

/** A link appears whole, and only if the name is free, so of several processes the first one wins. */
function createKey(file: string): void {
  const draft = `${file}.${process.pid}.new`;
  const { privateKey } = generateKeyPairSync("ed25519");
  writeStateFile(draft, privateKey.export({ type: "pkcs8", format: "pem" }));
  try {
    linkSync(draft, file);
    flushToDisk(dirname(file));
  } catch (error) {
    if (errorCode(error) !== "EEXIST") throw error;
  } finally {
    rmSync(draft);
  }
}

/** The file is read each time, and parsed only when it has changed. */
let lastPair: { digest: string; privateKey: KeyObject; publicPem: string } | undefined;

function readKeyPair(file: string) {
  const pem = readFileSync(file);
  const digest = sha256(pem);
  if (lastPair?.digest === digest) return lastPair;
  const privateKey = parsePrivateKey(file, pem);
  lastPair = { digest, privateKey, publicPem: pemOf(createPublicKey(privateKey)) };
  return lastPair;
}

function parsePrivateKey(file: string, pem: Buffer): KeyObject {
  try {
    const key = createPrivateKey(pem);
    if (key.asymmetricKeyType === "ed25519") return key;
  } catch {
    // OpenSSL's own words would not help.
  }
  throw keyProblem(file, "is damaged: it is not an Ed25519 private key");
}

function keyProblem(file: string, problem: string): PaddockError {
  return new PaddockError(
    "failed",
    `The audit key ${file} ${problem}.`,
    "Restore it from a backup, or start a new trail in another PADDOCK_HOME.",
  );
}
