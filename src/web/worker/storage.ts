// Finds the vault in a folder or a zip.
import {
  BlobReader,
  configure,
  type FileEntry,
  ZipReader,
} from "@zip.js/zip.js/lib/zip-core-custom.js";
import { CpabeError } from "../../api/javascript/src/errors.js";
import type { Stored } from "../../api/javascript/src/host.js";
import type { VaultStorage } from "../../api/javascript/src/vaults.js";
import type { Link, VaultSource } from "../protocol.js";

configure({ useWebWorkers: false });

function badZip(error: Error): never {
  throw new CpabeError(error.message, "bad_zip");
}

function contentsOf(entry: FileEntry): Stored {
  const stream = () => {
    const { readable, writable } = new TransformStream<Uint8Array, Uint8Array>();
    const reader = readable.getReader();
    const extraction = entry
      .getData(writable, { preventClose: true })
      .then(() => writable.close(), badZip);
    return new ReadableStream<Uint8Array>({
      start: (controller) => void extraction.catch((error) => controller.error(error)),
      async pull(controller) {
        const { done, value } = await reader.read().catch(badZip);
        if (done) controller.close();
        else controller.enqueue(value);
      },
      cancel: (reason) => reader.cancel(reason),
    });
  };
  return { size: entry.uncompressedSize, stream };
}

async function filesOf(
  contents: VaultSource["contents"],
): Promise<Map<string, FileEntry | undefined>> {
  if (!(contents instanceof Blob)) return new Map(contents.map((name) => [name, undefined]));
  const entries = await new ZipReader(new BlobReader(contents)).getEntries().catch(badZip);
  // Some tools on Windows write backslashes.
  return new Map(
    entries.flatMap((entry) =>
      entry.directory ? [] : [[entry.filename.replaceAll("\\", "/"), entry]],
    ),
  );
}

export interface FoundVault {
  has(file: string): boolean;
  storage(link: Link): VaultStorage;
}

export async function findVault({ name, contents }: VaultSource): Promise<FoundVault> {
  const files = await filesOf(contents);
  const names = [...files.keys()];
  const tops = new Set(
    names.flatMap((file) => /^(.*\/|)revisions\/\d[^/]*$/.exec(file)?.[1] ?? []),
  );
  const [top] = tops;
  if (top === undefined) throw new CpabeError("it has no folder 'revisions'", "not_a_vault");
  if (tops.size > 1) throw new CpabeError(`it holds ${tops.size} vaults`, "several_vaults");
  return {
    has: (file) => files.has(top + file),
    storage: (link) => ({
      name,
      async list(folder) {
        const start = `${top}${folder}/`;
        const below = names
          .filter((file) => file.startsWith(start))
          .map((file) => file.slice(start.length));
        return below.filter((file) => !file.includes("/"));
      },
      async open(file) {
        const entry = files.get(top + file);
        return entry
          ? contentsOf(entry)
          : files.has(top + file)
            ? link.fileInFolder(top + file)
            : undefined;
      },
    }),
  };
}
