// Reading a vault.
import { vaultAt } from "#system";
import { Damaged } from "./errors.js";
import { Handle } from "./handle.js";
import { type Bytes, Host, Input, type Stored } from "./host.js";
import { type Demand, type Facts, type Keys, listOf, withKeys } from "./keys.js";
import { type CommonOptions, Frame, type Pointer, report } from "./module.js";
import { Conversion } from "./streams.js";

/** Where a vault lies. It need not be trusted. */
export interface VaultStorage {
  /** How messages call the vault. */
  readonly name?: string;
  /** The names in "revisions" or in "parts". */
  list(folder: string): Promise<readonly string[]>;
  /** Such as "parts/NAME.cpabe". Undefined if it is not there. */
  open(file: string): Promise<Stored | undefined>;
}

export interface VaultEntry {
  /** Below the top, with slashes. */
  path: string;
  /** The exact bytes of a path that is not UTF-8. */
  pathBytes?: Uint8Array;
  type: "file" | "directory" | "link";
  size: number;
  modified: Date;
  policy: string;
  /** Of a link. */
  target?: string;
  /** As in `cpabe decrypt --json`. Unless a signer was demanded, it is only a claim. */
  signer?: Facts;
}

export type VaultOptions = CommonOptions & Demand;

const mostListedBytes = 2e9; // as max_listed_bytes

/** @internal `opener` is the C function. */
export function openVault(
  opener: string,
  storage: VaultStorage,
  keys: Keys,
  options: VaultOptions,
): Handle {
  const { trust, onWarning, ...settings } = options;
  const all = [...listOf(keys), ...listOf(trust)];
  const open = async (pointers: Pointer[]) => {
    const host = new Host();
    for (const folder of ["revisions", "parts"])
      host.folders.set(folder, Array.from(await storage.list(folder), String));
    let room = mostListedBytes;
    // The first attempt finds no revision, and the second no part. So only those that count are read.
    const seek = async (name: string) => {
      const file = await storage.open(name);
      if (file === undefined) return undefined;
      room -= file.size;
      if (room < 0)
        throw new Damaged("the vault's revisions and parts are past the limit of 2 GB", "damaged");
      const input = new Input(file.stream(), file.size);
      await input.fill(file.size + 1);
      if (input.held <= file.size) return input;
      await input.cancel();
      throw new Damaged(`${name} is larger than its storage has said`, "damaged");
    };
    const attempt = (frame: Frame) =>
      frame.result(
        opener,
        frame.text(storage.name ?? "the vault", "a name"),
        ...frame.list(pointers),
        frame.options(settings),
      );
    const vault = await host.retry(() => Frame.run(host, attempt), seek);
    report(host, { onWarning });
    return vault;
  };
  return new Handle("vault_free", () => withKeys(all, open));
}

/** @internal With `isHeldBack`, the caller releases nothing before the end. */
export function readFile(
  vault: Handle,
  storage: VaultStorage,
  path: string | Uint8Array,
  isHeldBack: boolean,
): Promise<Conversion> {
  const host = new Host();
  return Conversion.begin({
    owner: vault,
    host,
    options: {},
    input: () => host.files.values().next().value,
    seek: async (name) => {
      const object = await storage.open(name);
      return object && new Input(object.stream(), object.size);
    },
    begin: (frame, pointer) =>
      frame.result("js_begin_reading", pointer, frame.text(path, "a path"), Number(isHeldBack)),
  });
}

function entryOf(line: string): VaultEntry {
  const { path_base64: exact, target_base64: _, modified, ...entry } = JSON.parse(line);
  if (exact) entry.pathBytes = Uint8Array.from(atob(exact), (byte) => byte.charCodeAt(0));
  entry.modified = new Date(modified);
  return entry;
}

function pathOf(file: string | VaultEntry): string | Uint8Array {
  return typeof file === "string" ? file : (file.pathBytes ?? file.path);
}

/** The files of a vault that some keys open, as it is at the first call. */
export class Vault {
  readonly #storage: VaultStorage;
  readonly #handle: Handle;

  /** Under Node, `storage` may be the path of a directory. Errors come from the first call. */
  constructor(storage: VaultStorage | string, keys: Keys, options: VaultOptions = {}) {
    this.#storage = typeof storage === "string" ? vaultAt(storage) : storage;
    this.#handle = openVault("vault_open", this.#storage, keys, options);
  }

  /** All the entries, or those of some files, directories and patterns. */
  list(...paths: string[]): Promise<VaultEntry[]> {
    return this.#handle.use((vault) =>
      Frame.run(new Host(), (frame) => {
        const lines = frame.buffer();
        const each = paths.map((path) => frame.text(path, "a path"));
        frame.call("vault_list", vault, ...frame.list(each), lines.pointer);
        return lines.text().split("\n").slice(0, -1).map(entryOf);
      }),
    );
  }

  /** Gives a file's contents, once all of them have been verified. */
  async read(file: string | VaultEntry): Promise<Bytes> {
    return (await readFile(this.#handle, this.#storage, pathOf(file), true)).whole();
  }

  /**
   * The same as a stream, which is that file only if it ends without an error. Under a demand for a
   * signer, it first checks the whole in memory.
   */
  async open(file: string | VaultEntry): Promise<ReadableStream<Bytes>> {
    return (await readFile(this.#handle, this.#storage, pathOf(file), false)).readable();
  }

  /** Wipes its entries from the module's memory, once the calls that have begun are over. */
  close(): void {
    this.#handle.close();
  }
}
