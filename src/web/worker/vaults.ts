// Listing a vault, and giving the page one file or a zip of several.
import { ZipWriter } from "@zip.js/zip.js/lib/zip-core-custom.js";
import type { Handle } from "../../api/javascript/src/handle.js";
import { Host } from "../../api/javascript/src/host.js";
import { Frame } from "../../api/javascript/src/module.js";
import { openVault, readFile } from "../../api/javascript/src/vaults.js";
import type { Bytes, Jobs, Link, Listing } from "../protocol.js";
import { keyOf, lastMade, optionsFor } from "./keys.js";
import { type FoundVault, findVault } from "./storage.js";

type VaultJob = Parameters<Jobs["listVault"]>[0];

interface Opened {
  found: FoundVault;
  handle: Handle;
  listing: Listing;
  /** As they are stored, which need not be UTF-8. */
  exactPath(index: number): Bytes;
}

const fieldsOfAFile = 6; // see cpabe_js_vault_files

function list(vault: number, found: FoundVault): Pick<Opened, "listing" | "exactPath"> {
  const [bytes, facts] = Frame.run(new Host(), (frame) => {
    const [files, rest] = [frame.buffer(), frame.buffer()];
    frame.call("js_vault_files", vault, files.pointer, rest.pointer);
    return [files.bytes(), JSON.parse(rest.text())] as const;
  });
  const fields = new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes).split("\0");
  const listing: Listing = {
    ...facts,
    paths: [],
    sizes: [],
    times: [],
    partOf: [],
    missing: new Map(),
    unfitForZip: new Set(),
  };
  const starts: number[] = [];
  for (let index = 0, start = 0; start < bytes.length; ++index) {
    const [path = "", size, time, part, object = "", isUnfit] = fields.slice(
      index * fieldsOfAFile,
      (index + 1) * fieldsOfAFile,
    );
    listing.paths.push(path);
    listing.sizes.push(Number(size));
    listing.times.push(Number(time));
    listing.partOf.push(Number(part));
    if (!found.has(object)) listing.missing.set(index, object);
    if (isUnfit) listing.unfitForZip.add(index);
    starts.push(start);
    for (let field = 0; field < fieldsOfAFile; ++field) start = bytes.indexOf(0, start) + 1;
  }
  return {
    listing,
    exactPath: (index) => bytes.subarray(starts[index], bytes.indexOf(0, starts[index])),
  };
}

const slotFor = lastMade<{ opened?: Opened; close(): void }>();

async function open({ reader, vault }: VaultJob, link: Link): Promise<Opened> {
  const slot = slotFor(reader, vault.id, () => ({
    close() {
      this.opened?.handle.close();
    },
  }));
  if (slot.opened) return slot.opened;
  const found = await findVault(vault);
  const handle = openVault(
    "js_vault_browse",
    found.storage(link),
    reader.keys.map(keyOf),
    optionsFor(reader),
  );
  slot.opened = { found, handle, ...(await handle.use((pointer) => list(pointer, found))) };
  return slot.opened;
}

export async function listVault(job: VaultJob, link: Link): Promise<Listing> {
  return (await open(job, link)).listing;
}

export async function saveFromVault(
  job: Parameters<Jobs["saveFromVault"]>[0],
  link: Link,
): Promise<void> {
  const { found, handle, listing, exactPath } = await open(job, link);
  // A new worker has listed the vault again.
  if (job.files.some((index, at) => listing.paths[index] !== job.paths[at]))
    throw new DOMException("the vault has changed since it was listed", "NotReadableError");
  const total = job.files.reduce((sum, index) => sum + (listing.sizes[index] ?? 0), 1);
  let written = 0;
  // A copy, since the buffer goes to the page and the zip's writer may use its own again.
  const out = new WritableStream<Bytes>({
    write(bytes) {
      written += bytes.length;
      return link.write(job.asZip ? bytes.slice() : bytes, Math.min(written / total, 1));
    },
  });
  const zip = job.asZip ? new ZipWriter(out, { level: 0 }) : undefined;
  for (const index of job.files) {
    // The page offers nothing for saving until the job has ended well.
    const readable = (
      await readFile(handle, found.storage(link), exactPath(index), true)
    ).readable();
    const lastModDate = new Date((listing.times[index] ?? 0) * 1000);
    await (zip?.add(
      listing.paths[index] ?? "",
      { readable, size: listing.sizes[index] },
      { lastModDate },
    ) ?? readable.pipeTo(out));
  }
  await zip?.close();
}
