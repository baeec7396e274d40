import { readFileSync } from "node:fs";
import { asHostFault, PaddockError } from "../../base/errors.ts";

const WITHOUT = "To run with no protection at all, pass --no-sandbox.";

export function missingBubblewrap(): PaddockError {
  return new PaddockError(
    "refused",
    "There is no sandbox: bubblewrap (bwrap) is not on the PATH.",
    `Run \`paddock doctor --fix\` to install it. ${WITHOUT}`,
  );
}

/** Bubblewrap works, but an overlay could not be mounted on these folders. */
export class OverlayError extends PaddockError {
  constructor(detail: string) {
    super("refused", `The overlay could not be mounted (${detail}).`, "Set `staging: copy` in config.yaml.");
  }
}

export function kernelSetting(name: string): string | undefined {
  try {
    return readFileSync(`/proc/sys/${name.replaceAll(".", "/")}`, "utf8").trim();
  } catch {
    return undefined;
  }
}

export const APPARMOR_SETTING = "kernel.apparmor_restrict_unprivileged_userns";

/** Why bubblewrap could not build a sandbox, from what it printed and the kernel's settings. */
export function explainFailure(stderr: string, setting = kernelSetting): PaddockError {
  const detail = stderr.trim().split("\n").at(-1) || "bwrap ended without a message";
  const refusal = (cause: string, remedy: string) =>
    new PaddockError("refused", `There is no sandbox: ${cause} (${detail}).`, `${remedy} ${WITHOUT}`);

  if (/namespace|uid map|gid map|RTM_NEWADDR|make \/ slave|pivot_root|mount proc/i.test(detail)) {
    if (setting(APPARMOR_SETTING) === "1") {
      return refusal(
        "AppArmor forbids user namespaces, as it does by default from Ubuntu 24.04",
        "Run `paddock doctor --fix` to install a profile that allows them for bubblewrap alone.",
      );
    }
    const switchedOff = ["kernel.unprivileged_userns_clone", "user.max_user_namespaces"].find(
      (name) => setting(name) === "0",
    );
    if (switchedOff) {
      const value = switchedOff.startsWith("user.") ? 15000 : 1;
      return refusal("user namespaces are switched off", `Run \`sudo sysctl -w ${switchedOff}=${value}\`.`);
    }
    return refusal(
      "this host or container forbids user namespaces",
      "Start the container with --security-opt seccomp=unconfined, apparmor=unconfined and systempaths=unconfined, or run Paddock outside it.",
    );
  }
  const fullDisk = /no space left|quota/i.test(detail) && asHostFault(new Error(detail));
  if (fullDisk) return fullDisk;
  if (/source.*Permission denied/.test(detail)) {
    return refusal("a folder that it needs is another user's", "Run Paddock as that user.");
  }
  if (/chdir/.test(detail)) {
    const message = `The working folder cannot be entered in the sandbox (${detail}).`;
    return new PaddockError(
      "refused",
      message,
      "It may be denied, deleted by a staged change, or another user's. Run from the project's root, as its owner.",
    );
  }
  if (/overlay/i.test(detail)) return new OverlayError(detail);
  return refusal("bubblewrap failed", "Run `paddock doctor` to see what works.");
}
