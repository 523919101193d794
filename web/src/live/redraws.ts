/** For `useSyncExternalStore`: tells of any number of changes once per frame. */
export class Redraws {
  readonly #listeners = new Set<() => void>();
  #version = 0;
  #isDue = false;

  readonly subscribe = (listener: () => void): (() => void) => {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  };

  readonly version = (): number => this.#version;

  request(): void {
    if (this.#isDue) return;
    this.#isDue = true;
    requestAnimationFrame(() => {
      this.#isDue = false;
      this.#version++;
      for (const listener of this.#listeners) listener();
    });
  }
}
