import { type Command, InvalidArgumentError } from "commander";
import { age } from "../time-flag.ts";
import { examples, JSON_FLAG, type Perform } from "./common.ts";

function digest(text: string): string {
  if (/^[\da-f]{64}$/i.test(text)) return text.toLowerCase();
  throw new InvalidArgumentError("Give the 64 digits that `paddock backup` printed.");
}

export function addKeeping(program: Command, perform: Perform): void {
  program
    .command("backup")
    .description("save Paddock's home to one archive, even while it is serving")
    .argument("<file>", "the archive to write")
    .option("--with-master-key", "also save the vault's key, which lets a reader see every secret")
    .option("--overwrite", "replace the file if it exists")
    .option(...JSON_FLAG)
    .addHelpText("after", examples("paddock backup /mnt/backups/paddock.tar"))
    .action((file, flags) =>
      perform(async (context) => (await import("../commands/backup.ts")).backup(context, file, flags)),
    );
  program
    .command("restore")
    .description("make Paddock's home from a backup, at the same path or another")
    .argument("<file>", "an archive from `paddock backup`")
    .option("--replace", "restore over a home that is not empty, and keep what it held aside")
    .option("--sha256 <digest>", "refuse any archive but the one with this digest", digest)
    .option(...JSON_FLAG)
    .addHelpText("after", examples("PADDOCK_HOME=/srv/paddock paddock restore paddock.tar"))
    .action((file, flags) =>
      perform(async (context) => (await import("../commands/backup.ts")).restore(context, file, flags)),
    );
  program
    .command("prune")
    .description("remove old sessions, and if asked old audit entries")
    .option("--older-than <age>", "sessions idle for this long; by default retention_days", age)
    .option("--audit-older-than <age>", "audit entries this old; by default audit_retention_days", age)
    .option("--discard-staged", "also remove sessions whose changes were never applied")
    .option("--dry-run", "only say what would go")
    .option(...JSON_FLAG)
    .addHelpText(
      "after",
      examples("paddock prune --older-than 30d --dry-run", "paddock prune --audit-older-than 365d"),
    )
    .action((flags) =>
      perform(async (context) => (await import("../commands/prune.ts")).prune(context, flags)),
    );
}
