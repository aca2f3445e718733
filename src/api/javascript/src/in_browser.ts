// A browser has no state directory and no paths. in_node.ts has the same names.
import type { DataKeyStore } from "./ciphers.js";
import type { VaultStorage } from "./vaults.js";

export function stampOf(_name: string): number {
  return 0;
}

export function recall(_name: string): string | undefined {
  return undefined;
}

export function dataKeysAt(_path: string): DataKeyStore {
  throw new TypeError("a browser has no paths; give an object with get and set");
}

export function vaultAt(_path: string): VaultStorage {
  throw new TypeError("a browser has no paths; give an object with list and open");
}
