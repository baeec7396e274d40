/** `usage` is a bad flag or file; the others are also the statuses that a turn can end with. */
export type ErrorKind = "usage" | "refused" | "failed" | "limit" | "waiting" | "cancelled";

/** A failure that a user can act on: the message names the cause, the remedy says what to do. */
export class PaddockError extends Error {
  override readonly name = "PaddockError";

  constructor(
    readonly kind: ErrorKind,
    message: string,
    readonly remedy: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

/** The remedy for a turn that broke off through no fault of its user's. */
export const RESUME_REMEDY = "The work so far is kept. Resume the session to carry on.";

export function errorCode(error: unknown): string | undefined {
  if (error instanceof Error && "code" in error && typeof error.code === "string") return error.code;
  return undefined;
}

export function errorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Runs a file operation, giving `undefined` when its path does not exist. */
export function ifPresent<T>(operation: () => T): T | undefined {
  try {
    return operation();
  } catch (error) {
    if (errorCode(error) === "ENOENT" || errorCode(error) === "ENOTDIR") return undefined;
    throw error;
  }
}

/** As `ifPresent`, also for a path in a folder that this user may not enter. */
export function ifReachable<T>(operation: () => T): T | undefined {
  try {
    return ifPresent(operation);
  } catch (error) {
    if (errorCode(error) === "EACCES") return undefined;
    throw error;
  }
}

// Matched on text, because these also arrive from SQLite and from the stderr of other programs.
const HOST_FAULTS = [
  {
    pattern: /ENOSPC|EDQUOT|no space left on device|disk quota exceeded|disk is full/i,
    cause: "The disk is full",
    remedy:
      "The project and any staged work are intact. Free some space, or drop that work with `paddock discard`.",
  },
  {
    pattern:
      /EACCES|EPERM|EROFS|(EEXIST|ENOTDIR).*mkdir|permission denied|readonly database|unable to open database/i,
    cause: "A file cannot be accessed",
    remedy: "Check its owner and mode, or set PADDOCK_HOME to a folder that you can write to.",
  },
  {
    pattern: /disk I\/O error|\bEIO\b/,
    cause: "The disk cannot be written, and may be full",
    remedy: "Check the free space and health of the disk that holds PADDOCK_HOME.",
  },
  {
    pattern: /file is not a database|database disk image is malformed/,
    cause: "The session store is damaged",
    remedy: "Restore paddock.db in PADDOCK_HOME from a backup, or move it away to start a new one.",
  },
];

/** The error as a known fault of the host, such as a full disk, if it is one. */
export function asHostFault(error: unknown): PaddockError | undefined {
  const message = errorMessage(error);
  const fault = HOST_FAULTS.find(({ pattern }) => pattern.test(message));
  return fault && new PaddockError("failed", `${fault.cause} (${message}).`, fault.remedy, { cause: error });
}

/** Whether a message is one that `asHostFault` wrote, and not a program's own word of such a fault. */
export function tellsOfHostFault(message: string): boolean {
  return HOST_FAULTS.some(({ cause }) => message.startsWith(`${cause} (`));
}

/** Gives any thrown value a cause and a remedy. */
export function explain(error: unknown): PaddockError {
  if (error instanceof PaddockError) return error;
  return (
    asHostFault(error) ??
    new PaddockError(
      "failed",
      `Unexpected failure: ${errorMessage(error)}`,
      "Run again with PADDOCK_DEBUG=1 for the details, and report it as a bug.",
      { cause: error },
    )
  );
}

/** Any thrown value as one line of a warning or a report. */
export function errorText(thrown: unknown): string {
  return withRemedy(explain(thrown));
}

export function withRemedy({ message, remedy }: { message: string; remedy: string }): string {
  return `${message} ${remedy}`;
}
