// The shell that stands first in a sandbox of bubblewrap's or Seatbelt's, and holds the command back.

/** The launcher says on this descriptor that it runs, and reads its go-ahead there. */
export const HANDSHAKE_FD = 3;
const COMMAND_STDERR_FD = 4;
const STDERR_FD = 2;

/**
 * Runs `steps` and then its arguments, once it has the go-ahead. A command on this process's own streams gets its
 * stderr on another descriptor, which keeps the complaints of the program that builds the sandbox apart.
 */
export function launcher(stdio: "pipe" | "inherit", ...steps: string[]): string[] {
  const stderr = stdio === "inherit" ? `2>&${COMMAND_STDERR_FD} ` : "";
  const script = [
    `echo >&${HANDSHAKE_FD} && read -r _ <&${HANDSHAKE_FD} || exit 125`,
    `exec ${stderr}${HANDSHAKE_FD}>&- ${COMMAND_STDERR_FD}>&-`,
    ...steps,
    'exec "$@"',
  ];
  return ["/bin/sh", "-c", script.join("; "), "sh"];
}

/** What fills the descriptors below `CHANNEL_FD`. */
export function launcherSlots(stdio: "pipe" | "inherit") {
  return [stdio, stdio, "pipe", "pipe", stdio === "inherit" ? STDERR_FD : "ignore"] as const;
}
