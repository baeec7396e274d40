import type { Api, Body } from "../api.js";
import type { Approval } from "../generated/shapes.js";
/** A frame that waits is among the `approvals`, with the kind `frame`, and is answered here. */
export declare class Frames {
    #private;
    constructor(api: Api);
    /** The answer is checked against the frame. */
    answer(id: string, body: Body<"answerFrame">): Promise<Approval>;
    dismiss(id: string, body?: Body<"dismissFrame">): Promise<Approval>;
    /** An image that the frame names, as the server fetches it. */
    image(id: string, url: string): Promise<Uint8Array>;
}
