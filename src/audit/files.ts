import { join } from "node:path";

/** What the trail keeps in Paddock's home, outside the store. */
export function auditFiles(home: string) {
  const folder = join(home, "audit");
  return {
    folder,
    privateKey: join(folder, "private-key.pem"),
    publicKey: join(folder, "public-key.pem"),
    anchor: join(folder, "anchor.jsonl"),
    /** There while the latest checkpoint could not be signed, or anchored at home. */
    faultNote: join(folder, "unsigned"),
    losses: join(folder, "lost"),
  };
}
