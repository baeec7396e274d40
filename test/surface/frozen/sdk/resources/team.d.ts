import type { Api, Body, Result } from "../api.js";
export type Person = Result<"updatePerson">;
export type Anchor = Result<"retireAnchor">;
/** Those who use a server's team gateway. A person is the name that their keys share. */
export declare class People {
    #private;
    constructor(api: Api);
    list(): Promise<Person[]>;
    update(name: string, changes: Body<"updatePerson">): Promise<Person>;
}
/** The trails whose checkpoints people have sent to a server. */
export declare class Anchors {
    #private;
    constructor(api: Api);
    list(): Promise<Anchor[]>;
    /** Its checkpoints, as JSON Lines. */
    export(id: string): Promise<Uint8Array>;
    retire(id: string): Promise<Anchor>;
}
