// Something in the module's memory, which is made at its first use.
import { InvalidInput } from "./errors.js";
import { free, load, type Pointer } from "./module.js";

const forgotten = new FinalizationRegistry<[string, Pointer]>((held) => free(...held));

export class Handle {
  readonly #free: string;
  readonly #make: () => Promise<Pointer>;
  #made: Promise<Pointer> | undefined;
  #pointer: Pointer = 0;
  #users = 0;
  #isClosed = false;

  constructor(free: string, make: () => Promise<Pointer>) {
    this.#free = free;
    this.#make = make;
  }

  /** It lasts until the matching `release`, even if it is closed meanwhile. */
  async acquire(): Promise<Pointer> {
    if (this.#isClosed) throw new InvalidInput("this has been closed", "invalid");
    ++this.#users;
    try {
      this.#made ??= this.#create();
      return await this.#made;
    } catch (error) {
      this.#made = undefined; // the cause may pass, as when a vault is still being copied
      this.release();
      throw error;
    }
  }

  release(): void {
    --this.#users;
    this.#freeIfUnused();
  }

  async use<Result>(work: (pointer: Pointer) => Result | Promise<Result>): Promise<Result> {
    const pointer = await this.acquire();
    try {
      return await work(pointer);
    } finally {
      this.release();
    }
  }

  close(): void {
    this.#isClosed = true;
    this.#freeIfUnused();
  }

  async #create(): Promise<Pointer> {
    await load();
    this.#pointer = await this.#make();
    forgotten.register(this, [this.#free, this.#pointer], this);
    return this.#pointer;
  }

  #freeIfUnused(): void {
    if (!this.#isClosed || this.#users > 0 || this.#pointer === 0) return;
    forgotten.unregister(this);
    free(this.#free, this.#pointer);
    this.#pointer = 0;
  }
}
