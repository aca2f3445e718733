// What the package takes from the machine under Node. in_browser.ts has the same names.
import { createReadStream, readFileSync, statSync } from "node:fs";
import { lstat, mkdir, open, readdir, readFile, rename, rm } from "node:fs/promises";
import { dirname, isAbsolute, join, resolve } from "node:path";
import { Readable } from "node:stream";
import type { DataKeyStore } from "./ciphers.js";
import type { VaultStorage } from "./vaults.js";

function ifMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code !== "ENOENT" && error.code !== "ENOTDIR") throw error;
}

// As platform/ finds it.
function inStateDirectory(name: string): string | undefined {
  const below = (variable: string, path: string) => {
    const base = process.env[variable];
    return base && isAbsolute(base) ? join(base, path, name) : undefined;
  };
  const usual =
    process.platform === "win32"
      ? below("LOCALAPPDATA", "cpabe")
      : below("HOME", ".local/state/cpabe");
  return below("XDG_STATE_HOME", "cpabe") ?? usual;
}

/** It changes whenever that entry of the state directory does, and is zero if there is none. */
export function stampOf(name: string): number {
  try {
    const path = inStateDirectory(name);
    const status = path && statSync(path, { throwIfNoEntry: false });
    return status ? Math.round(status.ctimeMs * 1000) + (status.ino % 2 ** 32) + status.size : 0;
  } catch (error) {
    // A container may give its user a home that is another's. Any other failure hides an entry.
    return ["EACCES", "ENOTDIR"].includes((error as NodeJS.ErrnoException).code ?? "") ? 0 : 1;
  }
}

export function recall(name: string): string | undefined {
  if (stampOf(name) === 0) return undefined;
  try {
    return readFileSync(inStateDirectory(name) as string, "utf8");
  } catch {
    return ""; // which is refused as damaged, since it may have held a revocation
  }
}

async function syncDirectory(path: string): Promise<void> {
  if (process.platform === "win32") return; // it cannot open a directory
  const directory = await open(path, "r");
  await directory.sync().finally(() => directory.close());
}

export function dataKeysAt(path: string): DataKeyStore {
  const directory = resolve(path);
  return {
    get: (id) => readFile(join(directory, `${id}.cpabe`)).catch(ifMissing),
    async set(id, bytes) {
      const firstMade = await mkdir(directory, { recursive: true });
      const temporary = join(directory, `.${id}.new`);
      const name = join(directory, `${id}.cpabe`);
      try {
        const file = await open(temporary, "w");
        await file
          .writeFile(bytes)
          .then(() => file.sync())
          .finally(() => file.close());
        // An id follows from its key, so this can replace only an earlier attempt at the same.
        await rename(temporary, name);
      } finally {
        await rm(temporary, { force: true });
      }
      await syncDirectory(directory);
      for (
        let made = directory;
        firstMade && made.length >= firstMade.length;
        made = dirname(made)
      ) {
        await syncDirectory(dirname(made));
      }
    },
  };
}

export function vaultAt(path: string): VaultStorage {
  const top = resolve(path);
  // No link inside a vault is followed, and a pipe would never end.
  const statusOf = async (file: string) => {
    const parent = dirname(file);
    if (parent !== "." && !(await statusOf(parent))?.isDirectory()) return undefined;
    return lstat(join(top, file)).catch(ifMissing);
  };
  return {
    name: path,
    list: async (folder) =>
      (await statusOf(folder))?.isDirectory() ? readdir(join(top, folder)) : [],
    async open(file) {
      const status = await statusOf(file);
      if (!status?.isFile()) return undefined;
      const read = () =>
        createReadStream(join(top, file), { highWaterMark: Math.min(status.size + 1, 1 << 20) });
      const one = { strategy: { highWaterMark: 1 } };
      return {
        size: status.size,
        stream: () => Readable.toWeb(read(), one) as ReadableStream<Uint8Array>,
      };
    },
  };
}
