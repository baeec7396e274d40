import { PaddockError } from "../../base/errors.ts";
import { formatBytes, LIMITS } from "../../base/limits.ts";
import { listSome } from "../../base/wording.ts";
import type { Image } from "../../models/model.ts";
import { BYTES_PER_TOKEN, estimateText } from "../../models/token-estimate.ts";
import { imagesIn } from "../../runtimes/album.ts";
import { MESSAGE_SHARE } from "../../runtimes/native/compaction.ts";
import type { Extension, ExtensionContext } from "../../sessions/extension.ts";
import type { App } from "../app.ts";
import { openModel } from "../turn/open-model.ts";
import type { Job } from "../turn/plan-run.ts";
import { meteredModelOf } from "../turn/worker.ts";
import { Attacher } from "./attach.ts";
import type { Steering } from "./steering.ts";

/** Of the context window. */
const ATTACHED_SHARE = 0.3;
/** The images of which the person knows that a model went without. */
const toldOf = new WeakSet<Image>();

const AS_A_FILE = "Nothing was sent. Save the text as a file in the project, and ask the agent to read that.";

/** The turn for a person's message. */
export async function messageJob({ transcripts }: App, job: Job, steering: Steering): Promise<Job> {
  const { conversation } = job.history;
  const model = meteredModelOf(job.worker);
  const contextTokens = (await model?.facts())?.contextTokens ?? LIMITS.defaultContextTokens;
  requireRoom(job.options.prompt, model?.name, contextTokens);
  if (job.runtime !== "native") steering.close();
  let context: ExtensionContext | undefined;

  async function attachTo(message: string, within: ExtensionContext): Promise<void> {
    const { album } = conversation;
    const room = roomBeside(message, contextTokens);
    await new Attacher({ ...within, album, transcripts, room }).attachAll(message);
    const unseen = imagesIn(conversation.messages).filter((image) => !toldOf.has(image));
    if (job.runtime !== "native" || model?.takesImages || unseen.length === 0) return;
    for (const image of unseen) toldOf.add(image);
    const paths = listSome(unseen.map(({ path }) => path));
    const notice = `${model?.name} takes no images, so it gets a note in place of ${paths}.`;
    within.log.append({ type: "notice", level: "info", message: notice });
  }

  const mentions: Extension = {
    start(started) {
      context = started;
      return { ready: () => attachTo(job.options.prompt, started) };
    },
  };
  async function beforeStep(): Promise<void> {
    while (context && !context.signal.aborted) {
      const text = steering.next();
      if (text === undefined) return;
      context.log.append({ type: "steered", text });
      await attachTo(text, context);
    }
  }
  return {
    ...job,
    options: { ...job.options, chat: { beforeStep } },
    extensions: [...job.extensions, mentions],
  };
}

function roomBeside(message: string, contextTokens: number): number {
  const tokens = Math.min(
    contextTokens * ATTACHED_SHARE,
    contextTokens * MESSAGE_SHARE - estimateText(message),
  );
  return Math.min(LIMITS.attachedBytes, Math.floor(tokens * BYTES_PER_TOKEN));
}

function requireRoom(prompt: string, model: string | undefined, contextTokens: number): void {
  if (Buffer.byteLength(prompt) > LIMITS.promptBytes)
    throw new PaddockError("usage", `The message is over ${formatBytes(LIMITS.promptBytes)}.`, AS_A_FILE);
  const [tokens, room] = [estimateText(prompt), Math.floor(contextTokens * MESSAGE_SHARE)];
  if (tokens <= room) return;
  const message = `The message is about ${tokens} tokens, and ${model ?? "the agent"} has room for ${room}.`;
  throw new PaddockError("usage", message, AS_A_FILE);
}

/** A turn that only has the model summarise. Another agent's model is called directly, and its thread dropped. */
export async function compactionJob(app: App, job: Job, focus: string | undefined): Promise<Job> {
  const { conversation } = job.history;
  if (conversation.isWaiting)
    throw new PaddockError("usage", "The last turn waits for an approval.", "Carry it on first.");
  if (!conversation.messages.some(({ role }) => role === "assistant"))
    throw new PaddockError("usage", "There is nothing to compact yet.", "Send a message first.");
  const metered = meteredModelOf(job.worker);
  if (!metered) {
    const message = `The runtime ${job.runtime} has no model that Paddock can ask for a summary.`;
    throw new PaddockError("usage", message, "Begin a new session instead.");
  }
  const worker = "model" in job.worker ? job.worker : { model: await openModel(app, metered.name) };
  const options = { ...job.options, prompt: "", chat: { compaction: { focus } } };
  return { ...job, options, worker, extensions: [] };
}
