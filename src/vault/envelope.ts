import { createCipheriv, createDecipheriv, createHmac, randomBytes } from "node:crypto";
import { PaddockError } from "../base/errors.ts";
import { Secret } from "../base/secret.ts";

const VERSION = "1";
const CIPHER = "aes-256-gcm";
const KEY_BYTES = 32;
const NONCE_BYTES = 12;
const TAG_BYTES = 16;
/** Version, the master key's id, the wrapped data key, the encrypted value. */
const FORMAT = /^1\.([\da-f]{16})\.([\w-]+)\.([\w-]+)$/;

export interface SealedSecret {
  name: string;
  sealed: string;
}

/** The id of the master key that a secret is under, unless it is damaged. */
export function keyIdOf({ name, sealed }: SealedSecret): string | undefined {
  const version = /^(\d+)\./.exec(sealed)?.[1] ?? VERSION;
  if (version === VERSION) return FORMAT.exec(sealed)?.[1];
  throw new PaddockError("failed", `The secret ${name} was stored by a newer Paddock.`, "Upgrade Paddock.");
}

/** Wraps the data keys. Each secret has its own, and both layers are bound to the secret's name. */
export class MasterKey {
  /** Tells keys apart, and says nothing of them. */
  readonly id: string;
  readonly #bytes: Buffer;

  constructor(readonly hex = new Secret(randomBytes(KEY_BYTES).toString("hex"))) {
    this.#bytes = Buffer.from(hex.reveal(), "hex");
    this.id = createHmac("sha256", this.#bytes).update("paddock key id").digest("hex").slice(0, 16);
  }

  seal(name: string, value: Secret): string {
    const dataKey = randomBytes(KEY_BYTES);
    return this.#envelope(name, dataKey, encrypt(dataKey, Buffer.from(value.reveal()), `value ${name}`));
  }

  open(secret: SealedSecret): Secret {
    return new Secret(String(this.#unpack(secret).value));
  }

  /** The same encrypted value, with its data key under another master key. */
  rewrap(secret: SealedSecret, next: MasterKey): string {
    const { dataKey, encrypted } = this.#unpack(secret);
    return next.#envelope(secret.name, dataKey, encrypted);
  }

  #envelope(name: string, dataKey: Buffer, encrypted: string): string {
    return [VERSION, this.id, encrypt(this.#bytes, dataKey, `key ${name}`), encrypted].join(".");
  }

  #unpack({ name, sealed }: SealedSecret) {
    const [, , wrapped = "", encrypted = ""] = FORMAT.exec(sealed) ?? [];
    try {
      const dataKey = decrypt(this.#bytes, wrapped, `key ${name}`);
      return { dataKey, encrypted, value: decrypt(dataKey, encrypted, `value ${name}`) };
    } catch {
      throw new PaddockError(
        "failed",
        `The secret ${name} is damaged, or was changed outside Paddock.`,
        `Store it again with \`paddock secrets set ${name}\`, or remove it with \`paddock secrets rm ${name}\`.`,
      );
    }
  }
}

function boundTo(purpose: string): Buffer {
  return Buffer.from(`paddock vault ${VERSION} ${purpose}`);
}

function encrypt(key: Buffer, plain: Buffer, purpose: string): string {
  const nonce = randomBytes(NONCE_BYTES);
  const cipher = createCipheriv(CIPHER, key, nonce).setAAD(boundTo(purpose));
  const body = Buffer.concat([cipher.update(plain), cipher.final()]);
  return Buffer.concat([nonce, body, cipher.getAuthTag()]).toString("base64url");
}

function decrypt(key: Buffer, text: string, purpose: string): Buffer {
  const bytes = Buffer.from(text, "base64url");
  const decipher = createDecipheriv(CIPHER, key, bytes.subarray(0, NONCE_BYTES), {
    authTagLength: TAG_BYTES,
  });
  decipher.setAAD(boundTo(purpose)).setAuthTag(bytes.subarray(-TAG_BYTES));
  return Buffer.concat([decipher.update(bytes.subarray(NONCE_BYTES, -TAG_BYTES)), decipher.final()]);
}
