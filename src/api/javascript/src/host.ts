// What one operation reads and writes. The module cannot wait, so it sees only bytes that have come
// already, and is called again once there are more. native/host.cpp is the other side.
import { InvalidInput } from "./errors.js";

/** Bytes of a known size that can be read from their start. A Blob or a File is one. */
export interface Stored {
  readonly size: number;
  stream(): ReadableStream<Uint8Array>;
}

export type Bytes = Uint8Array<ArrayBuffer>;

export function joined(pieces: readonly Bytes[]): Bytes {
  if (pieces.length === 1 && pieces[0]) return pieces[0];
  const whole = new Uint8Array(pieces.reduce((size, piece) => size + piece.length, 0));
  let filled = 0;
  for (const piece of pieces) {
    whole.set(piece, filled);
    filled += piece.length;
  }
  return whole;
}

export function bytesOf(data: unknown, what: string): Uint8Array {
  if (ArrayBuffer.isView(data))
    return new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
  if (data instanceof ArrayBuffer) return new Uint8Array(data);
  if (typeof data !== "string") throw new TypeError(`${what} must be bytes or a string`);
  // Each half would be encoded as U+FFFD, so that different texts became the same.
  if (/\p{Surrogate}/u.test(data))
    throw new InvalidInput(`${what} has half a surrogate pair`, "invalid");
  return new TextEncoder().encode(data);
}

/** For what is read after a call has returned, since its caller may then change it. */
export function copyOf(data: unknown, what: string): Uint8Array {
  return bytesOf(data, what).slice();
}

/** As much of a stream as has come, and has not been forgotten. */
export class Input {
  readonly size: number;
  /** Whether the module has asked for bytes that have not come. */
  ranDry = false;
  #reader: ReadableStreamDefaultReader<unknown> | undefined;
  #chunks: Uint8Array[] = [];
  #first = 0; // the position of the first chunk
  #end = 0;
  #cursor = { index: 0, start: 0, position: 0 };

  constructor(source: Uint8Array | ReadableStream<Uint8Array>, size = 0) {
    this.size = source instanceof Uint8Array ? source.length : size;
    if (source instanceof Uint8Array) this.#add(source);
    else this.#reader = source.getReader();
  }

  get held(): number {
    return this.#end - this.#first;
  }

  /** Waits until that many bytes lie ahead of the last read, or all that there are. */
  async fill(ahead: number): Promise<void> {
    this.ranDry = false;
    while (this.#reader && this.#end - this.#cursor.position < ahead) {
      const { done, value } = await this.#reader.read();
      if (done) this.#reader = undefined;
      else if (typeof value === "string") throw new TypeError("a stream must give bytes, not text");
      else this.#add(copyOf(value, "each chunk of a stream"));
    }
  }

  read(position: number, out: Uint8Array): number {
    let { index, start } =
      position < this.#cursor.start ? { index: 0, start: this.#first } : this.#cursor;
    let chunk = this.#chunks[index];
    for (; chunk && position >= start + chunk.length; chunk = this.#chunks[++index])
      start += chunk.length;
    const piece = chunk?.subarray(position - start, position - start + out.length);
    this.#cursor = { index, start, position: position + (piece?.length ?? 0) };
    this.ranDry = !piece && this.#reader !== undefined;
    if (piece) out.set(piece);
    return piece?.length ?? (this.ranDry ? -1 : 0);
  }

  forgetWhatWasRead(): void {
    this.#chunks.splice(0, this.#cursor.index);
    this.#cursor.index = 0;
    this.#first = this.#cursor.start;
  }

  /** A source that has failed has had its error reported by `fill`. */
  async cancel(reason?: unknown): Promise<void> {
    await this.#reader?.cancel(reason).catch(() => {});
  }

  #add(chunk: Uint8Array): void {
    this.#chunks.push(chunk);
    this.#end += chunk.length;
  }
}

export class Host {
  /** By name. A stream's own input has the empty name, and what is not there is undefined. */
  readonly files = new Map<string, Input | undefined>();
  readonly folders = new Map<string, readonly string[]>();
  /** The files that the module has asked for, and that have not been sought yet. */
  readonly wanted = new Set<string>();
  readonly output: Bytes[] = [];
  readonly newDataKeys = new Map<string, Bytes>();
  readonly warnings: string[] = [];

  sizeOf(name: string): number {
    if (!this.files.has(name)) this.wanted.add(name);
    return this.files.get(name)?.size ?? -1;
  }

  /** Repeats `attempt` for as long as it fails for want of files or of bytes that may yet come. */
  async retry<Result>(
    attempt: () => Result,
    seek?: (name: string) => Promise<Input | undefined>,
  ): Promise<Result> {
    for (;;) {
      try {
        return attempt();
      } catch (error) {
        const dry = [...this.files.values()].find((input) => input?.ranDry);
        if (!dry && !(seek && this.wanted.size > 0)) throw error;
        this.output.length = this.warnings.length = 0;
        await dry?.fill(Math.max(dry.held, 1 << 14));
        for (const name of this.wanted) this.files.set(name, await seek?.(name));
        this.wanted.clear();
      }
    }
  }
}
