import { GuestError, type Sandbox } from "../../sandbox/sandbox.ts";

/** Whether the agent would find a file there with something in it. */
export async function hasContent(sandbox: Sandbox, path: string): Promise<boolean> {
  try {
    const { size } = await sandbox.request("read", { path, position: 0, length: 1 });
    return size > 0;
  } catch (error) {
    if (error instanceof GuestError) return false;
    throw error;
  }
}
