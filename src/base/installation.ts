import { join } from "node:path";

/** Loads what cannot be bundled: packages that carry a native binary. */
export const requireInstalled = require;

/** A file that the build writes beside the bundle. */
export function builtFile(name: string): string {
  return join(__dirname, name);
}

declare const PADDOCK_BUILD_ID: string;

/** Differs between any two builds. The bundler fills it in. */
export function buildId(): string {
  return PADDOCK_BUILD_ID;
}
