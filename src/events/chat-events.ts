import * as z from "zod";

export const task = z.object({ text: z.string(), status: z.enum(["pending", "in_progress", "done"]) });

const IMAGE_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"] as const;

/** Its content is stored apart, under the hash. */
const image = z.object({ media_type: z.enum(IMAGE_TYPES), sha256: z.string(), bytes: z.number() });

export const chatEvents = [
  /** What the person said while the agent worked, as the model is handed it. */
  z.object({ type: z.literal("steered"), text: z.string() }),
  /** A file or a folder that the last message named. `text` is what the model is given beside that message. */
  z.object({ type: z.literal("attached"), path: z.string(), text: z.string(), image: image.optional() }),
  /** The provider refused a request with these images, by hash, so that model is not sent them again. */
  z.object({ type: z.literal("images_refused"), model: z.string(), images: z.array(z.string()) }),
  /** The person took a turn's changes to these paths out of the stage. */
  z.object({ type: z.literal("reverted"), paths: z.array(z.string()) }),
  /** An MCP server is about to be started or connected to, or has failed at that or at a call. */
  z.object({
    type: z.literal("mcp_server"),
    name: z.string(),
    state: z.enum(["starting", "failed"]),
    /** Its command or its URL. */
    target: z.string().optional(),
    error: z.string().optional(),
  }),
  /** The agent's whole task list, as it now stands. */
  z.object({ type: z.literal("tasks"), tasks: z.array(task) }),
] as const;

export type Task = z.infer<typeof task>;
export type ImageRef = z.infer<typeof image>;

/** How the id of a call that reads an attachment begins. Its result reaches the model as the `attached` event. */
export const ATTACH_CALL = "attach:";
