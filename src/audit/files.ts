import { join } from "node:path";

/** What the trail keeps in Paddock's home, outside the store. */
export function auditFiles(home: string) {
  const folder = join(home, "audit");
  return {
    folder,
    privateKey: join(folder, "private-key.pem"),
    publicKey: join(folder, "public-key.pem"),
    anchor: join(folder, "anchor.jsonl"),
    losses: join(folder, "lost"),
  };
}
