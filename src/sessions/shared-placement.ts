import { join } from "node:path";
import { PaddockError } from "../base/errors.ts";
import { beneath, isWithin } from "../base/paths.ts";
import { privateFolder } from "../base/state-files.ts";
import { listSome } from "../base/wording.ts";
import type { FileRules } from "../policy/file-rules.ts";
import { discardingWrites, type Mount, type SharedMounts } from "../sandbox/backend.ts";
import type { WorkspaceAccess } from "../tools/annex.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { NarrowView } from "./narrow-view.ts";
import type { Placement, PlacementParts, Starter } from "./placement.ts";

/**
 * A workspace that annexes and child agents see as it changes. All its mounts are made before anything runs, and
 * each sandbox binds the whole, since a mount point that is made later could lie beyond a link of the agent's.
 */
export class SharedPlacement implements Placement {
  readonly path: string;
  /** Empty on the host. In the shared mounts it holds the workspace. */
  readonly #folder: string;
  readonly #narrow = new Map<FileRules, NarrowView>();
  #open: { shared: SharedMounts; outside: Mount[] } | undefined;

  constructor(
    private readonly own: Placement,
    private readonly parts: Pick<PlacementParts, "survey" | "backend">,
    private readonly lendsUnder: readonly FileRules[],
  ) {
    this.path = own.path;
    this.#folder = join(parts.survey.host.home, "mount-point");
  }

  open<Started>(start: Starter<Started>): Promise<Started> {
    return this.own.open(async (workspace) => {
      try {
        await this.#share(workspace);
        return await start({ ...this.#workspace("write"), setup: workspace.setup });
      } catch (error) {
        this.#release();
        throw error;
      }
    });
  }

  lend(access: Exclude<WorkspaceAccess, "none">, under?: FileRules): Placement {
    const view = under && this.#viewUnder(under);
    let hasBegun = false;
    return {
      path: this.path,
      open: async (start) => {
        refuseAny(
          view?.uncovered(),
          "was made or replaced during this turn, so its rules cannot protect that until the next",
        );
        hasBegun = true;
        return start(this.#workspace(access, view, discardingWrites));
      },
      close: async () => {
        const made = hasBegun && access === "write" ? view?.blameUncovered() : undefined;
        // The stage knows only the parent's rules, and a later apply would take these with the rest.
        if (made?.length) this.own.govern?.(made, "the file rules of a child agent");
        refuseAny(made, "appeared while it worked, and its rules forbid it that path");
      },
      lend: (wanted, stricter = under) => this.lend(access === "write" ? wanted : access, stricter),
    };
  }

  async close(): Promise<void> {
    const trespasses = new Set<string>();
    try {
      for (const view of this.#narrow.values()) for (const path of view.trespasses()) trespasses.add(path);
    } finally {
      this.#release();
      await this.own.close();
    }
    refuseAny([...trespasses], "appeared while a child agent worked, whose rules forbid it that path");
  }

  async #share({ mounts }: Workspace): Promise<void> {
    const { root } = this.parts.survey.project;
    const isInside = ({ target }: Mount) => isWithin(root, target);
    const moved = mounts
      .filter(isInside)
      .map((mount) => ({ ...mount, target: join(this.#folder, beneath(root, mount.target) ?? "") }));
    privateFolder(this.#folder);
    const shared = await this.parts.backend.share({ mounts: moved });
    this.#open = { shared, outside: mounts.filter((mount) => !isInside(mount)) };
    if (this.parts.backend.strength === "none") return;
    const ground = { shared, folder: this.#folder, rules: this.parts.survey.scan.rules };
    for (const rules of this.lendsUnder) {
      this.#narrow.set(rules, await NarrowView.open(this.parts.backend, ground, rules));
    }
  }

  /** With no sandbox there is none, and only the gate holds to the rules. */
  #viewUnder(rules: FileRules): NarrowView | undefined {
    if (!this.lendsUnder.includes(rules))
      throw new Error("The workspace was not made ready for these rules.");
    return this.#narrow.get(rules);
  }

  #workspace(access: WorkspaceAccess, view?: NarrowView, ofOutside = (mount: Mount) => mount): Workspace {
    if (!this.#open) throw new Error("The workspace is not open.");
    const shared = view?.shared ?? this.#open.shared;
    const target = this.parts.survey.project.root;
    const writable = access === "write";
    const whole: Mount = { kind: "bind", target, source: this.#folder, writable };
    const inside = shared.mountsAt?.(target, writable) ?? [whole];
    return { mounts: [...inside, ...this.#open.outside.map(ofOutside)], wrapper: shared.wrapper };
  }

  #release(): void {
    for (const { shared } of this.#narrow.values()) shared.release();
    this.#open?.shared.release();
    this.#open = undefined;
  }
}

function refuseAny(paths: readonly string[] | undefined, what: string): void {
  if (!paths?.length) return;
  const remedy = "Review that, or put the child's file rules in its parent's policy too.";
  throw new PaddockError("refused", `${listSome(paths)} ${what}.`, remedy);
}
