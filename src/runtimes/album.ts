import { LIMITS } from "../base/limits.ts";
import type { EventLog } from "../events/event-log.ts";
import { shelve, unshelve } from "../events/large-values.ts";
import type { Image, Message, Model, Picture } from "../models/model.ts";

export type Viewer = Pick<Model, "name" | "takesImages">;
type Shelf = Pick<EventLog, "store" | "sessionId">;

export function imagesIn(messages: readonly Message[]): Image[] {
  return messages.flatMap((message) => (message.role === "user" && message.images) || []);
}

/** The content of a conversation's images, which its events only name. */
export class Album {
  readonly #content = new Map<string, string>();
  readonly #refused = new Set<string>();
  /** A message that is sent again must be the same object, since its conversions are kept by that. */
  readonly #shown = new WeakMap<Message, { key: string; message: Message }>();

  /** With no `shelf`, as when transcripts are off, it lasts as long as this process. */
  async add(sha256: string, base64: string, shelf: Shelf | undefined): Promise<void> {
    this.#content.set(sha256, base64);
    if (!shelf) return;
    const { store, sessionId: session_id } = shelf;
    const stored = await shelve(store, session_id, base64);
    const row = store.insertInto("images").values({ session_id, sha256, base64: stored });
    await row.onConflict((conflict) => conflict.doNothing()).execute();
  }

  refuse(model: string, hashes: readonly string[]): void {
    for (const hash of hashes) this.#refused.add(`${model} ${hash}`);
  }

  keepOnly(messages: readonly Message[]): void {
    const kept = new Set(imagesIn(messages).map(({ sha256 }) => sha256));
    for (const hash of this.#content.keys()) if (!kept.has(hash)) this.#content.delete(hash);
  }

  /** Reads in those that a model may be sent, so that the turn need not ask the bucket for them later. */
  async preload(messages: readonly Message[], shelf: Shelf): Promise<void> {
    await this.pictures(imagesIn(messages), { name: "", takesImages: true }, shelf);
  }

  /** The messages as this model is sent them: with the images that it can be shown, and a note for each other. */
  async show(messages: readonly Message[], viewer: Viewer, shelf: Shelf): Promise<readonly Message[]> {
    const images = imagesIn(messages);
    if (images.length === 0) return messages;
    const pictures = await this.pictures(images, viewer, shelf);
    return messages.map((message) => {
      if (message.role !== "user" || !message.images) return message;
      const key = message.images.map((image) => pictures.has(image)).join();
      const known = this.#shown.get(message);
      if (known?.key === key) return known.message;
      const shown = {
        role: message.role,
        text: message.text + notesOn(message.images.filter((image) => !pictures.has(image))),
        pictures: message.images.flatMap((image) => pictures.get(image) ?? []),
      };
      this.#shown.set(message, { key, message: shown });
      return shown;
    });
  }

  /** The latest of these that the model takes and that fit in one request, oldest first. */
  async pictures(images: readonly Image[], viewer: Viewer, shelf: Shelf): Promise<Map<Image, Picture>> {
    const found: Array<[Image, Picture]> = [];
    let bytes = 0;
    for (const image of viewer.takesImages ? images.toReversed() : []) {
      const { sha256, media_type } = image;
      if (this.#refused.has(`${viewer.name} ${sha256}`)) continue;
      bytes += image.bytes;
      if (found.length === LIMITS.sentImages || bytes > LIMITS.sentImageBytes) break;
      const base64 = this.#content.get(sha256) ?? (await this.#load(sha256, shelf));
      if (base64 !== undefined) found.unshift([image, { sha256, media_type, base64 }]);
    }
    return new Map(found);
  }

  async #load(sha256: string, { store, sessionId }: Shelf): Promise<string | undefined> {
    const own = store.selectFrom("images").select("base64").where("session_id", "=", sessionId);
    const row = await own.where("sha256", "=", sha256).executeTakeFirst();
    const base64 = row && (await unshelve(store, sessionId, row.base64));
    if (base64 !== undefined) this.#content.set(sha256, base64);
    return base64;
  }
}

/** To follow the text of the message that had them. */
export function notesOn(unseen: readonly Image[]): string {
  const note = ({ path }: Image) =>
    `\n\n[Note from Paddock: you cannot be shown the image ${path}. Say so if you need it.]`;
  return unseen.map(note).join("");
}
