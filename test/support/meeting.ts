import { setTimeout as sleep } from "node:timers/promises";
import { loopbackServer } from "./loopback.ts";

/** A command that waits until `size` of its like are running at once, and a policy under which it can. */
export async function meetingOf(size, { lingerMs = 0 } = {}) {
  let [present, most] = [0, 0];
  let open = () => {};
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  const server = await loopbackServer(async (_request, response) => {
    most = Math.max(most, ++present);
    response.on("close", () => present--);
    if (present === size) open();
    await opened;
    await sleep(lingerMs);
    response.end();
  });
  return {
    command: `curl -sSf -m 20 ${server.origin}`,
    policy: { network: { allow: [`127.0.0.1:${server.port}`] } },
    mostAtOnce: () => most,
  };
}
