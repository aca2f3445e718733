// Keys, and what can be asked without a file's contents.
import { InvalidInput } from "./errors.js";
import { Handle } from "./handle.js";
import { copyOf, Host } from "./host.js";
import { type CommonOptions, Frame, load, type Pointer, report } from "./module.js";

/** A key, or the text or the bytes of its file. */
export type KeyLike = Key | string | Uint8Array;
export type Keys = KeyLike | readonly KeyLike[];

/** JSON with the fields that cpabe-inspect(1) and cpabe-decrypt(1) list. */
export type Facts = Record<string, unknown>;

export interface KeyOptions {
  /** How messages call it. */
  name?: string;
  passphrase?: string;
  /** That of the authority which the key must be from. */
  fingerprint?: string;
}

/** To demand a signer, give the public keys to `trust`, and a policy or a name. */
export interface Demand {
  trust?: Keys;
  signedBy?: string;
  signer?: string;
  allowRevokedSigner?: boolean;
}

const handles = new WeakMap<Key, Handle>();

/** A public key, a user's key, a master key or a signing key, read and unlocked once. */
export class Key {
  constructor(file: string | Uint8Array, options: KeyOptions = {}) {
    const { name = "the key", ...settings } = options;
    const bytes = copyOf(file, "a key");
    const parse = (frame: Frame) =>
      frame.result(
        "js_key_parse",
        frame.text(name, "a name"),
        ...frame.bytes(bytes),
        frame.options(settings),
      );
    handles.set(this, new Handle("key_free", async () => Frame.run(new Host(), parse)));
  }

  /** Wipes it from the module's memory. What has already used it keeps its own copy. */
  close(): void {
    handles.get(this)?.close();
  }
}

/** @internal An empty list is refused, since an empty `trust` must not mean no demand. */
export function listOf(keys: Keys | undefined): readonly KeyLike[] {
  if (Array.isArray(keys) && keys.length === 0)
    throw new InvalidInput("a list of keys is empty", "invalid");
  const all = keys === undefined ? [] : Array.isArray(keys) ? keys : [keys];
  return all.map((key) => (key instanceof Key ? key : copyOf(key, "a key")));
}

/** @internal */
export async function withKeys<Result>(
  keys: readonly KeyLike[],
  work: (pointers: Pointer[]) => Result | Promise<Result>,
): Promise<Result> {
  const held: Handle[] = [];
  const pointers: Pointer[] = [];
  try {
    for (const given of keys) {
      const key = given instanceof Key ? given : new Key(given);
      const handle = handles.get(key) as Handle;
      pointers.push(await handle.acquire());
      held.push(handle);
      if (key !== given) key.close();
    }
    return await work(pointers);
  } finally {
    for (const handle of held) handle.release();
  }
}

/** Describes an encrypted file or a key, as `cpabe inspect --json` does. */
export async function inspect(file: string | Uint8Array): Promise<Facts> {
  const bytes = copyOf(file, "a file");
  await load();
  return Frame.run(new Host(), (frame) => {
    const facts = frame.buffer();
    frame.call("js_inspect", ...frame.bytes(bytes), facts.pointer);
    return JSON.parse(facts.text());
  });
}

/** @internal */
export async function readPolicy(
  policy: string,
  keys: Keys | undefined,
  { onWarning, ...options }: CommonOptions,
): Promise<Facts> {
  const [host, all] = [new Host(), listOf(keys)];
  await load();
  const read = await withKeys(all, (pointers) =>
    Frame.run(host, (frame) => {
      const facts = frame.buffer();
      const text = frame.text(policy, "a policy");
      frame.call(
        "check_policy",
        text,
        ...frame.list(pointers),
        frame.options(options),
        facts.pointer,
      );
      return JSON.parse(facts.text());
    }),
  );
  report(host, { onWarning });
  return read;
}

/**
 * Gives the policy in its canonical form, or throws InvalidInput. With public keys, it also checks
 * their declarations. With secret keys, it throws AccessDenied unless they satisfy the policy.
 */
export async function checkPolicy(
  policy: string,
  keys?: Keys,
  options: CommonOptions = {},
): Promise<string> {
  return (await readPolicy(policy, keys, options)).policy as string;
}

/** A policy's spelling of exactly that text, so that it cannot add conditions of its own. */
export function text(value: string): string {
  return `text("${value.replaceAll('"', '""')}")`;
}
