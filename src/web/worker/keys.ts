// The keys that the page has given, each of which is unlocked once.
import { Key } from "../../api/javascript/src/keys.js";
import type { VaultOptions } from "../../api/javascript/src/vaults.js";
import type { KeyFile, Reader } from "../protocol.js";

/** Of the job that is running. */
export const warnings: string[] = [];
export const onWarning = (message: string) => void warnings.push(message);

const known = new Map<string, Key>();

export function keyOf({ id, name, bytes, passphrase }: KeyFile): Key {
  const label = `${id} ${passphrase}`;
  const key = known.get(label) ?? new Key(bytes, { name, passphrase });
  known.set(label, key);
  return key;
}

export function optionsFor({ demand }: Reader): VaultOptions {
  return { ...demand, trust: demand?.trust.map(keyOf), onWarning };
}

/** Keeps the last thing that it has made, for as long as the keys and the demand stay the same. */
export function lastMade<Made extends { close(): void }>() {
  let last: { label: string; made: Made } | undefined;
  return (reader: Reader, id: number, make: () => Made): Made => {
    const label = JSON.stringify([id, reader], (name, value) =>
      name === "bytes" ? undefined : value,
    );
    if (last?.label === label) return last.made;
    last?.made.close();
    last = { label, made: make() };
    return last.made;
  };
}
