import type { TrailOptions } from "../audit/trail.ts";
import { spendReserveIfFull } from "../base/disk-reserve.ts";
import { explain, PaddockError } from "../base/errors.ts";
import type { Host } from "../base/host.ts";
import { ON_MACOS } from "../base/platform.ts";
import type { Bucket } from "../bucket/bucket.ts";
import type { EventLogOptions } from "../events/event-log.ts";
import { keepLargeValuesIn } from "../events/large-values.ts";
import { sharesStore } from "../store/installation.ts";
import { openStoreOf, type Store } from "../store/store.ts";
import { VaultContents } from "../vault/contents.ts";
import type { Mirror } from "./bucket/mirror.ts";
import { loadConfig } from "./config.ts";
import type { Config } from "./config-schema.ts";
import { learnSecrets } from "./secrets/known-secrets.ts";

/** One user's Paddock, opened: its settings and its store. */
export interface App extends EventLogOptions {
  host: Host;
  config: Config;
  vault: VaultContents;
  /** The installation's own part of it, if one is set. */
  bucket?: Bucket;
  mirror?: Mirror;
  courierTo?: TrailOptions["courierTo"];
  /** Tells the user something that belongs to no session. */
  warn(message: string): void;
  /** The key that is acting, in place of the account on the host. */
  actor?: string;
}

export interface Opening {
  /** The command changes the master key, so on a shared store it may be given another than the installation's. */
  isRekeying?: boolean;
}

export async function withApp<T>(
  host: Host,
  warn: App["warn"],
  use: (app: App) => Promise<T>,
  opening?: Opening,
): Promise<T> {
  requireKnownSystem();
  return open(host, await loadConfig(host), warn, use, opening);
}

/** For a program that keeps it open. It must destroy the store. */
export async function openApp(host: Host, warn: App["warn"]): Promise<App> {
  requireKnownSystem();
  return appWith(host, await loadConfig(host), warn);
}

/** For stopping and clearing up, which a broken config or a full disk must not prevent. */
export async function withAppForRescue<T>(
  host: Host,
  warn: App["warn"],
  use: (app: App) => Promise<T>,
): Promise<T> {
  requireKnownSystem();
  spendReserveIfFull(host.home);
  return open(host, await loadConfig(host).catch(() => ({})), warn, use);
}

async function open<T>(
  host: Host,
  config: Config,
  warn: App["warn"],
  use: (app: App) => Promise<T>,
  opening?: Opening,
): Promise<T> {
  const app = await appWith(host, config, warn, opening);
  try {
    return await use(app);
  } catch (thrown) {
    const { kind, message, remedy } = explain(thrown);
    throw new PaddockError(kind, app.redactor.text(message), app.redactor.text(remedy), { cause: thrown });
  } finally {
    await app.store.destroy();
  }
}

async function appWith(host: Host, config: Config, warn: App["warn"], opening?: Opening): Promise<App> {
  const bucket = await bucketIfSet(host, config);
  const store = await openStoreOf(host);
  try {
    if (sharesStore(host)) {
      const { requireSharedKeys } = await import("./cluster/shared-keys.ts");
      await requireSharedKeys(host, store, opening);
    }
    if (bucket) keepLargeValuesIn(store, bucket);
    const mirror = bucket && new (await import("./bucket/mirror.ts")).Mirror({ host, store, bucket });
    return { ...(await appOn(store, host, config, warn)), bucket, mirror };
  } catch (error) {
    await store.destroy();
    throw error;
  }
}

/** On a store that the caller has opened, and with no bucket. */
export async function appOn(store: Store, host: Host, config: Config, warn: App["warn"]): Promise<App> {
  const vault = await VaultContents.read(store, host);
  const redactor = learnSecrets(host, config, vault);
  const transcripts = config.transcripts !== false;
  return {
    host,
    config,
    store,
    vault,
    redactor,
    transcripts,
    async courierTo(anchor) {
      const { ServerAnchor } = await import("./team/server-anchor.ts");
      return new ServerAnchor({ host, config, store, vault, redactor }, anchor);
    },
    warn: (message) => warn(redactor.text(message)),
  };
}

/** For a command that needs the store only where there is a bucket. */
export async function usesBucket(host: Host): Promise<boolean> {
  return hasBucket(host, await loadConfig(host).catch(() => ({})));
}

function hasBucket(host: Host, config: Config): boolean {
  return Boolean(host.env.PADDOCK_S3_BUCKET || config.server?.s3_bucket);
}

export async function bucketIfSet(host: Host, config: Config): Promise<Bucket | undefined> {
  if (!hasBucket(host, config)) return undefined;
  const { openBucket } = await import("./bucket/open-bucket.ts");
  return openBucket({ host, config });
}

export function requireKnownSystem(): void {
  if (process.platform === "linux" || ON_MACOS) return;
  throw new PaddockError(
    "refused",
    `There is no sandbox for ${process.platform}.`,
    "Run Paddock on Linux, or in a Linux virtual machine.",
  );
}
