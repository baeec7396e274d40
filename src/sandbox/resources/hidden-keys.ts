import { PaddockError } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { isWithin, resolveLinks } from "../../base/paths.ts";
import { keyFiles } from "../../vault/master-key.ts";
import type { Backend, Mount } from "../backend.ts";

/** Refuses to start a sandbox that is shown a master key's file. Paddock's home is hidden wherever it is. */
export function hidingMasterKeys(backend: Backend, host: Host): Backend {
  const files = keyFiles(host).filter((file) => !isWithin(host.home, file));
  if (files.length === 0 || backend.strength === "none") return backend;
  return {
    ...backend,
    async start(spec, argv, stdio) {
      for (const folder of spec.mounts.flatMap(shownBy).map(resolveLinks)) {
        const file = files.find((path) => isWithin(folder, path));
        if (!file) continue;
        throw new PaddockError(
          "refused",
          `The master key's file, ${file}, could be read in the sandbox, which is shown ${folder}.`,
          "Move it out of the project, the mounted folders and the toolchains, such as into PADDOCK_HOME.",
        );
      }
      return backend.start(spec, argv, stdio);
    },
  };
}

function shownBy(mount: Mount): string[] {
  if (mount.kind === "overlay") return mount.layers;
  // A copy of the project stands at the project's own path.
  return mount.kind === "bind" ? [mount.source, mount.target] : [];
}
