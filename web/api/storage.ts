type Shelf = "localStorage" | "sessionStorage";

/** A browser may refuse storage, or have no room. Such a value then lasts as long as the page. */
const unsaved: Record<Shelf, Map<string, string | undefined>> = {
  localStorage: new Map(),
  sessionStorage: new Map(),
};

export function recall(shelf: Shelf, name: string): string | undefined {
  if (unsaved[shelf].has(name)) return unsaved[shelf].get(name);
  try {
    return window[shelf].getItem(`paddock:${name}`) ?? undefined;
  } catch {
    return undefined;
  }
}

export function remember(shelf: Shelf, name: string, value: string | undefined): void {
  try {
    if (value === undefined) window[shelf].removeItem(`paddock:${name}`);
    else window[shelf].setItem(`paddock:${name}`, value);
    unsaved[shelf].delete(name);
  } catch {
    unsaved[shelf].set(name, value);
  }
}

/** Drops what was typed in this tab, before another person has it. */
export function forgetDrafts(): void {
  unsaved.sessionStorage.clear();
  try {
    sessionStorage.clear();
  } catch {
    // Then nothing was saved.
  }
}
