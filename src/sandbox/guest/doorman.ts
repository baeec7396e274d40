// Opens the doors of a sandbox that has no guest. Like the guest, it holds no authority.
import { closeSync, openSync, writeSync } from "node:fs";
import { handOutDoors } from "./doors.ts";

const STDOUT = 1;

// Commands stop their servers with `pkill node`.
process.title = "paddock-doorman";

handOutDoors();
process.once("disconnect", () => {
  writeSync(STDOUT, "open");
  // The shell waits for the end of this output. The number is filled again, or a socket would get it.
  closeSync(STDOUT);
  openSync("/dev/null", "w");
});
