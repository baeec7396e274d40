import type { Launch, Turn } from "../external/driver.ts";
import type { Dialect } from "./dialect.ts";

/** Runs a turn over the Agent Client Protocol. The SDK loads while the agent starts. */
export async function converse(turn: Turn, launch: Launch, dialect: Dialect): Promise<void> {
  const agent = turn.start(launch);
  const { Session } = await import("./session.ts");
  await new Session(turn, agent, dialect).run();
}
