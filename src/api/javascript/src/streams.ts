// Runs the module's streams a job at a time, each once its input has come.
import { CpabeError, InvalidInput } from "./errors.js";
import { Handle } from "./handle.js";
import { type Bytes, type Host, type Input, joined } from "./host.js";
import { type CommonOptions, Frame, type Pointer, plainCall, report } from "./module.js";

export interface Recipe {
  /** The encryptor, decryptor or vault. */
  owner: Handle;
  host: Host;
  options: CommonOptions;
  begin(frame: Frame, owner: Pointer): Pointer;
  seek?: (name: string) => Promise<Input | undefined>;
  /** The one that its jobs read. */
  input(): Input | undefined;
}

export class Conversion {
  readonly #recipe: Recipe;
  readonly #stream: Handle;
  #isOver = false;

  /** It throws if the header is not opened. */
  static async begin(recipe: Recipe): Promise<Conversion> {
    const { owner, host, begin, seek } = recipe;
    let conversion: Conversion | undefined;
    try {
      conversion = new Conversion(recipe, await owner.acquire(), (pointer) =>
        host.retry(() => Frame.run(host, (frame) => begin(frame, pointer)), seek),
      );
      await conversion.#stream.use(() => report(host, recipe.options));
      return conversion;
    } catch (error) {
      await (conversion?.end(error) ?? recipe.input()?.cancel(error));
      throw error;
    }
  }

  private constructor(recipe: Recipe, owner: Pointer, begin: (owner: Pointer) => Promise<Pointer>) {
    this.#recipe = recipe;
    this.#stream = new Handle("js_stream_free", () => begin(owner));
  }

  /** The next piece of the output, or undefined at its end. */
  async next(): Promise<Bytes | undefined> {
    const { output } = this.#recipe.host;
    try {
      while (output.length === 0 && !this.#isOver) {
        if (!(await this.#stream.use((stream) => this.#step(stream)))) await this.end();
      }
      return output.shift();
    } catch (error) {
      output.length = 0;
      await this.end(error);
      throw error;
    }
  }

  async whole(mostBytes = Number.POSITIVE_INFINITY): Promise<Bytes> {
    const pieces: Bytes[] = [];
    let size = 0;
    for (let piece = await this.next(); piece; piece = await this.next()) {
      pieces.push(piece);
      size += piece.length;
      if (size <= mostBytes) continue;
      await this.end();
      throw new InvalidInput(
        `the contents are past the limit of ${mostBytes} bytes; use a stream`,
        "too-large",
      );
    }
    return joined(pieces);
  }

  readable(): ReadableStream<Bytes> {
    return new ReadableStream<Bytes>({
      pull: async (controller) => {
        const piece = await this.next();
        if (piece) controller.enqueue(piece);
        else controller.close();
      },
      cancel: (reason) => this.end(reason),
    });
  }

  async end(reason?: unknown): Promise<void> {
    if (this.#isOver) return;
    this.#isOver = true;
    this.#stream.close();
    this.#recipe.owner.release();
    await this.#recipe.input()?.cancel(reason);
  }

  async #step(stream: Pointer): Promise<boolean> {
    const input = this.#recipe.input();
    input?.forgetWhatWasRead();
    await input?.fill(plainCall("js_stream_appetite", stream));
    if (this.#isOver) return false; // a cancelled input looks as if it had ended
    try {
      return Frame.run(this.#recipe.host, (frame) => frame.result("js_stream_step", stream)) !== 0;
    } catch (error) {
      if (!input?.ranDry) throw error;
      throw new CpabeError(
        "the armor is mostly white space, which a stream cannot have; give it as bytes",
      );
    }
  }
}
