import type { Api, Body, Result } from "../api.ts";

export type Person = Result<"updatePerson">;
export type Anchor = Result<"retireAnchor">;

/** Those who use a server's team gateway. A person is the name that their keys share. */
export class People {
  readonly #api: Api;

  constructor(api: Api) {
    this.#api = api;
  }

  async list(): Promise<Person[]> {
    return (await this.#api.call("listPeople")).data;
  }

  update(name: string, changes: Body<"updatePerson">): Promise<Person> {
    return this.#api.call("updatePerson", { params: { name }, body: changes, isRepeatable: true });
  }
}

/** The trails whose checkpoints people have sent to a server. */
export class Anchors {
  readonly #api: Api;

  constructor(api: Api) {
    this.#api = api;
  }

  async list(): Promise<Anchor[]> {
    return (await this.#api.call("listAnchors")).data;
  }

  /** Its checkpoints, as JSON Lines. */
  export(id: string): Promise<Uint8Array> {
    return this.#api.call("exportAnchor", { params: { id } });
  }

  retire(id: string): Promise<Anchor> {
    return this.#api.call("retireAnchor", { params: { id }, isRepeatable: true });
  }
}
