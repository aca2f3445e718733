// Encrypting and decrypting.
import { dataKeysAt } from "#system";
import { Handle } from "./handle.js";
import { type Bytes, bytesOf, copyOf, Host, Input } from "./host.js";
import { type Demand, type Facts, type KeyLike, type Keys, listOf, withKeys } from "./keys.js";
import { type CommonOptions, Frame, type Pointer, plainCall, report } from "./module.js";
import { Conversion } from "./streams.js";

/** A string stands for its UTF-8. */
export type Data = string | Uint8Array;
export type Source = ReadableStream<Uint8Array> | Blob;

/** From ids, which are 32 hex digits, to bytes. A Map is one, but it lasts no longer than the program. */
export interface DataKeyStore {
  /** Undefined or null if it is not there. */
  get(id: string): Uint8Array | undefined | null | Promise<Uint8Array | undefined | null>;
  /** Records are lost with their data key, so it must be durable once this has resolved. */
  set(id: string, file: Uint8Array): unknown;
}

export interface WithContext {
  /** Bytes that the contents are bound to, and that are not stored. */
  context?: Data;
}

export interface MessageOptions extends WithContext {
  /** It is ANDed with the encryptor's own. */
  policy?: string;
}

export interface EncryptorOptions extends CommonOptions {
  /** With a store or, under Node, a directory, messages share keys and grow by only 45 bytes. */
  dataKeys?: DataKeyStore | string;
  dataKeySeconds?: number;
  sign?: KeyLike;
  pad?: boolean;
  compress?: boolean | number;
  armor?: boolean;
}

export interface DecryptorOptions extends CommonOptions, Demand {
  dataKeys?: Pick<DataKeyStore, "get"> | string;
  /** Limits contents that are returned as bytes. It is 1 GiB by default. */
  maxSize?: number;
}

export interface Message<Contents> {
  contents: Contents;
  /** As in `cpabe decrypt --json`. Unless a signer was demanded, it is only a claim. */
  signer: Facts | undefined;
}

// An option that is ignored could be a policy or a context.
function only(options: MessageOptions, ...names: string[]): MessageOptions {
  if (Object.prototype.toString.call(options) !== "[object Object]")
    throw new TypeError(`expected an object with ${names.join(" or ")}`);
  const other = Object.keys(options).find((name) => !names.includes(name));
  if (other !== undefined) throw new TypeError(`there is no option '${other}' here`);
  const { policy, context } = options;
  const copy = context === undefined ? {} : { context: copyOf(context, "a context") };
  return policy === undefined ? copy : { ...copy, policy };
}

function hostReading(source: Uint8Array | Source): Host {
  const isBlob = !(source instanceof Uint8Array) && "stream" in source;
  const host = new Host();
  host.files.set("", new Input(isBlob ? source.stream() : source));
  return host;
}

function makeCipher(
  kind: "encryptor" | "decryptor",
  keys: readonly KeyLike[],
  hasStore: boolean,
  { onWarning, ...settings }: CommonOptions & Record<string, unknown>,
): Handle {
  const host = new Host();
  const make = (pointers: Pointer[]) =>
    Frame.run(host, (frame) => {
      const options = frame.options(settings);
      if (hasStore) plainCall("js_options_use_data_keys", options);
      return frame.result(`${kind}_new`, ...frame.list(pointers), options);
    });
  return new Handle(`${kind}_free`, async () => {
    const made = await withKeys(keys, make);
    report(host, { onWarning });
    return made;
  });
}

/** Encrypts to public keys, and keeps its tables from call to call. */
export class Encryptor {
  readonly #options: CommonOptions;
  readonly #store: DataKeyStore | undefined;
  readonly #handle: Handle;
  // Each record waits for the one before, whose data key may not be stored yet.
  #turn: Promise<unknown> = Promise.resolve();
  readonly #records = new Host();

  /** `policy` is one for all public keys or one for each. Errors come from the first call. */
  constructor(
    publicKeys: Keys,
    policy?: string | readonly string[],
    options: EncryptorOptions = {},
  ) {
    const { dataKeys, sign, ...settings } = options;
    if ("policy" in settings) throw new TypeError("the policy is the second argument");
    this.#options = settings;
    this.#store = typeof dataKeys === "string" ? dataKeysAt(dataKeys) : dataKeys;
    const keys = [...listOf(publicKeys), ...listOf(sign)];
    const all = { ...settings, policy: structuredClone(policy), sign: sign !== undefined };
    this.#handle = makeCipher("encryptor", keys, dataKeys !== undefined, all);
  }

  /** Gives a record under a data key, or without those an ordinary encrypted file. */
  async encrypt(data: Data, given: MessageOptions = {}): Promise<Bytes> {
    const [plain, options] = [copyOf(data, "the contents"), only(given, "policy", "context")];
    const store = this.#store;
    if (store === undefined) return (await this.#begin(plain, options)).whole();
    const before = this.#turn;
    const record = this.#handle.use(async (encryptor) => {
      await before;
      return this.#record(encryptor, store, plain, options);
    });
    this.#turn = Promise.allSettled([before, record]).then(() => {});
    return record;
  }

  /** Encrypts contents of any size in constant memory, always as an ordinary file. */
  async encryptStream(
    source: Source,
    options: MessageOptions = {},
  ): Promise<ReadableStream<Bytes>> {
    return (await this.#begin(source, options)).readable();
  }

  /** Wipes its keys from the module's memory, once the calls that have begun are over. */
  close(): void {
    this.#handle.close();
  }

  #begin(source: Uint8Array | Source, options: MessageOptions): Promise<Conversion> {
    const { policy, context } = only(options, "policy", "context");
    const host = hostReading(source);
    return Conversion.begin({
      owner: this.#handle,
      host,
      options: this.#options,
      input: () => host.files.get(""),
      begin: (frame, encryptor) =>
        frame.result(
          "js_begin_encrypting",
          encryptor,
          frame.text(policy, "a policy"),
          frame.context(context),
        ),
    });
  }

  // A data key that could not be stored stays due, and no record is released until it has been.
  async #record(
    encryptor: Pointer,
    store: DataKeyStore,
    plain: Uint8Array,
    { policy, context }: MessageOptions,
  ): Promise<Bytes> {
    const host = this.#records;
    const record = Frame.run(host, (frame) => {
      const output = frame.buffer();
      const about = [frame.text(policy, "a policy"), frame.context(context)];
      frame.call(
        "encrypt_with_context",
        encryptor,
        ...about,
        ...frame.bytes(plain),
        output.pointer,
      );
      return output.bytes();
    });
    for (const [id, file] of host.newDataKeys) {
      await store.set(id, file);
      host.newDataKeys.delete(id);
    }
    report(host, this.#options);
    return record;
  }
}

/** Decrypts with secret keys, and keeps its tables and its data keys from call to call. */
export class Decryptor {
  readonly #options: DecryptorOptions;
  readonly #store: Pick<DataKeyStore, "get"> | undefined;
  readonly #handle: Handle;

  /** Errors come from the first call. */
  constructor(keys: Keys, options: DecryptorOptions = {}) {
    const { dataKeys, trust, ...settings } = options;
    this.#options = settings;
    this.#store = typeof dataKeys === "string" ? dataKeysAt(dataKeys) : dataKeys;
    const all = [...listOf(keys), ...listOf(trust)];
    this.#handle = makeCipher("decryptor", all, dataKeys !== undefined, settings);
  }

  /** Gives the contents, once all of them have been verified. */
  async decrypt(data: Data, options: WithContext = {}): Promise<Bytes> {
    return (await this.open(data, options)).contents;
  }

  /** The same, with their signer. */
  async open(data: Data, options: WithContext = {}): Promise<Message<Bytes>> {
    const { contents, signer } = await this.#begin(copyOf(data, "an encrypted file"), options);
    return { contents: await contents.whole(this.#options.maxSize ?? 2 ** 30), signer };
  }

  /**
   * Decrypts contents of any size in constant memory. A denial rejects the promise. The stream has
   * only verified bytes, but they are the whole only if it ends without an error.
   */
  async decryptStream(source: Source, options: WithContext = {}): Promise<ReadableStream<Bytes>> {
    return (await this.openStream(source, options)).contents;
  }

  /** The same, with their signer. */
  async openStream(
    source: Source,
    options: WithContext = {},
  ): Promise<Message<ReadableStream<Bytes>>> {
    const { contents, signer } = await this.#begin(source, options);
    return { contents: contents.readable(), signer };
  }

  /** Wipes its keys from the module's memory, once the calls that have begun are over. */
  close(): void {
    this.#handle.close();
  }

  async #begin(source: Uint8Array | Source, options: WithContext): Promise<Message<Conversion>> {
    const { context } = only(options, "context");
    const host = hostReading(source);
    let signer: Facts | undefined;
    const contents = await Conversion.begin({
      owner: this.#handle,
      host,
      options: this.#options,
      input: () => host.files.get(""),
      seek: async (id) => {
        const file = await this.#store?.get(id);
        return file ? new Input(bytesOf(file, "a data key")) : undefined;
      },
      begin: (frame, decryptor) => {
        const facts = frame.buffer();
        const stream = frame.result(
          "js_begin_decrypting",
          decryptor,
          frame.context(context),
          facts.pointer,
        );
        signer = JSON.parse(facts.text() || "{}").signer;
        return stream;
      },
    });
    return { contents, signer };
  }
}

/** Encrypts one message. For many, or for options, use an Encryptor. */
export async function encrypt(
  publicKeys: Keys,
  policy: string,
  data: Data,
  options: WithContext = {},
): Promise<Bytes> {
  const encryptor = new Encryptor(publicKeys, policy);
  return encryptor.encrypt(data, only(options, "context")).finally(() => encryptor.close());
}

/** Decrypts one message. For many, or to demand a signer, use a Decryptor. */
export async function decrypt(keys: Keys, data: Data, options: WithContext = {}): Promise<Bytes> {
  const decryptor = new Decryptor(keys);
  return decryptor.decrypt(data, options).finally(() => decryptor.close());
}
