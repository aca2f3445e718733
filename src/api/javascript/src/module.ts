// The WebAssembly module, and calling its C functions.
import { recall, stampOf } from "#system";
import packed from "#wasm";
import { CpabeError, details, errorFor, InvalidInput } from "./errors.js";
import { type Bytes, bytesOf, Host } from "./host.js";

export type Pointer = number;
type CFunction = (...values: number[]) => number;

export interface CommonOptions {
  /** Makes each warning an error. */
  strict?: boolean;
  /** By default, `console.warn`. */
  onWarning?: (message: string) => void;
}

let exported: WebAssembly.Exports;
let loading: Promise<void> | undefined;
const idle = new Host();
let host = idle;
let fault: unknown; // after a trap, the module's state cannot be trusted

const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

function memory(): ArrayBuffer {
  return (exported.memory as WebAssembly.Memory).buffer;
}

// An address above 2 GiB comes out of the module as a negative number.
function view(pointer: Pointer, size?: number): Bytes {
  return new Uint8Array(memory(), pointer >>> 0, size === undefined ? size : size >>> 0);
}

function wordAt(pointer: Pointer): number {
  return new DataView(memory()).getUint32(pointer >>> 0, true);
}

function textAt(pointer: Pointer, size = view(pointer).indexOf(0)): string {
  return decoder.decode(view(pointer, size));
}

/** Calls a function that cannot fail. Its name lacks the "cpabe_". */
export function plainCall(name: string, ...values: number[]): number {
  if (fault) throw new Error("cpabe has stopped after an internal error", { cause: fault });
  try {
    return ((exported[`cpabe_${name}`] ?? exported[name]) as CFunction)(...values);
  } catch (error) {
    fault = error;
    throw error;
  }
}

/** It does nothing after a fault, since a finalizer has no caller to tell. */
export function free(name: string, pointer: Pointer): void {
  if (!fault) plainCall(name, pointer);
}

// With a NUL after them.
function copyIn(bytes: Uint8Array): Pointer {
  const pointer = bytes.length < 2 ** 31 ? plainCall("malloc", bytes.length + 1) : 0;
  if (pointer === 0) throw new CpabeError("out of memory", "memory");
  view(pointer, bytes.length).set(bytes);
  view(pointer)[bytes.length] = 0;
  return pointer;
}

function textForC(text: string | undefined): Pointer {
  return text === undefined ? 0 : copyIn(new TextEncoder().encode(text));
}

const notSupported = () => 52; // WASI's ENOSYS

const imports = {
  host: {
    read: (name: Pointer, position: number, out: Pointer, size: number) =>
      host.files.get(textAt(name))?.read(position, view(out, size)) ?? -1,
    write: (data: Pointer, size: number) => host.output.push(view(data, size).slice()),
    sizeOf: (name: Pointer) => host.sizeOf(textAt(name)),
    namesIn: (folder: Pointer) => textForC(host.folders.get(textAt(folder))?.join("/")),
    keep: (id: Pointer, data: Pointer, size: number) =>
      host.newDataKeys.set(textAt(id), view(data, size).slice()),
    warn: (message: Pointer) => host.warnings.push(textAt(message)),
    recall: (name: Pointer) => textForC(recall(textAt(name))),
    stampOf: (name: Pointer) => stampOf(textAt(name)),
  },
  env: { emscripten_notify_memory_growth() {} },
  wasi_snapshot_preview1: {
    random_get(out: Pointer, size: number) {
      crypto.getRandomValues(view(out, size));
      return 0;
    },
    clock_time_get(_clock: number, _precision: bigint, out: Pointer) {
      new DataView(memory()).setBigUint64(out >>> 0, BigInt(Date.now()) * 1_000_000n, true);
      return 0;
    },
    // The C++ library has these only to print its last words.
    fd_close: notSupported,
    fd_seek: notSupported,
    fd_write: notSupported,
  },
};

/** Nothing else here may be used before this has resolved. */
export function load(): Promise<void> {
  loading ??= (async () => {
    const inflated = new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"));
    const code = await new Response(inflated).arrayBuffer();
    exported = (await WebAssembly.instantiate(code, imports)).instance.exports;
    plainCall("_initialize");
  })();
  return loading;
}

function takeError(error: Pointer): CpabeError {
  const message = plainCall("error_message", error);
  const cause = textAt(message, plainCall("js_error_cause_size", error));
  const reason = textAt(plainCall("js_error_exact_reason", error));
  const made = errorFor(
    plainCall("error_status", error),
    textAt(plainCall("error_reason_name", error)),
    reason === "curve_unknown"
      ? `${cause}; the command has more curves than JavaScript`
      : textAt(message),
  );
  details.set(made, { reason, cause });
  plainCall("error_free", error);
  return made;
}

const switches = ["strict", "sign", "pad", "compress", "armor", "allowRevokedSigner"];

/** The arguments and results of some calls. All of them are wiped and freed at its end. */
export class Frame {
  #cleanUps: (() => void)[] = [];

  static run<Result>(around: Host, work: (frame: Frame) => Result): Result {
    const frame = new Frame();
    host = around;
    try {
      return work(frame);
    } finally {
      host = idle;
      if (!fault) for (const cleanUp of frame.#cleanUps.reverse()) cleanUp();
    }
  }

  /** The function's last parameter, for the error, is supplied here. */
  call(name: string, ...values: number[]): void {
    const error = this.words(0);
    if (plainCall(name, ...values, error) !== 0) throw takeError(wordAt(error));
  }

  /** For a function that gives a handle or a number, just before the error. */
  result(name: string, ...values: number[]): number {
    const result = this.words(0);
    this.call(name, ...values, result);
    return wordAt(result);
  }

  bytes(bytes: Uint8Array): [Pointer, number] {
    const pointer = copyIn(bytes);
    const size = bytes.length;
    this.#cleanUps.push(() => {
      view(pointer, size).fill(0);
      plainCall("free", pointer);
    });
    return [pointer, size];
  }

  words(...values: number[]): Pointer {
    return this.bytes(new Uint8Array(Uint32Array.from(values).buffer))[0];
  }

  list(pointers: readonly Pointer[]): [Pointer, number] {
    return [this.words(...pointers), pointers.length];
  }

  /** C would take a NUL for the end, and so drop the rest of a policy. */
  text(text: string | Uint8Array | undefined, what: string): Pointer {
    if (text === undefined) return 0;
    const bytes = bytesOf(text, what);
    if (bytes.includes(0)) throw new InvalidInput(`${what} holds a NUL`, "invalid");
    return this.bytes(bytes)[0];
  }

  context(context: string | Uint8Array | undefined): Pointer {
    return context === undefined ? 0 : this.words(...this.bytes(bytesOf(context, "a context")));
  }

  /** A cpabe_buffer for a function to fill. */
  buffer(): { pointer: Pointer; bytes(): Bytes; text(): string } {
    const pointer = this.words(0, 0);
    this.#cleanUps.push(() => plainCall("buffer_free", pointer));
    const contents = () => view(wordAt(pointer), wordAt(pointer + 4));
    return { pointer, bytes: () => contents().slice(), text: () => decoder.decode(contents()) };
  }

  /** Each name goes to C, which refuses one that is misspelt: it may be a demand for a signer. */
  options(settings: object): Pointer {
    const options = plainCall("options_new");
    if (options === 0) throw new CpabeError("out of memory", "memory");
    this.#cleanUps.push(() => plainCall("options_free", options));
    plainCall("js_options_pass_warnings", options);
    for (const [key, setting] of Object.entries(settings)) {
      if (setting === undefined || (setting === false && switches.includes(key))) continue;
      if (setting === false || (Array.isArray(setting) && setting.length === 0))
        throw new InvalidInput(`the option ${key} is empty; leave it out to do without`, "invalid");
      const name = this.text(
        key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`),
        "a name",
      );
      for (const value of [setting].flat()) {
        const text = value === true ? undefined : typeof value === "number" ? String(value) : value;
        plainCall("options_add", options, name, this.text(text, `the option ${key}`));
      }
    }
    return options;
  }
}

export function report(around: Host, { onWarning }: CommonOptions): void {
  for (const warning of around.warnings.splice(0)) (onWarning ?? console.warn)(warning);
}
