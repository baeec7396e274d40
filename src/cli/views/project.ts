import { basename } from "node:path";
import { LOCAL_TENANT } from "../../access/tenants.ts";

interface Place {
  project: string;
  tenant: string | null;
}

/** Nothing for a session of the command line or of `Paddock.open()`. */
export function servedLabel({ tenant }: Place): string | undefined {
  return tenant === null || tenant === LOCAL_TENANT ? undefined : `${tenant} (served)`;
}

/** A served session's folder may be named by a mere id. */
export function projectLabel(place: Place): string {
  return servedLabel(place) ?? basename(place.project);
}
