// What the page and its worker say to each other. The page keeps all the state, so that it can cancel
// any job by ending the worker. What the worker keeps is only a cache.
import type { Bytes } from "../api/javascript/src/host.js";
import type { Facts } from "../api/javascript/src/keys.js";

export type { Bytes, Facts };

export interface KeyFile {
  id: number;
  name: string;
  bytes: Bytes;
  passphrase?: string;
}

export interface Reader {
  keys: KeyFile[];
  demand?: { trust: KeyFile[]; signer?: string; signedBy?: string };
}

/** A zip, or the names of all the files in a folder. The worker asks for those as it needs them. */
export interface VaultSource {
  id: number;
  name: string;
  contents: Blob | string[];
}

/** Of the regular files, in the order of a walk. */
export interface Listing {
  paths: string[];
  sizes: number[];
  /** In seconds from 1970. */
  times: number[];
  partOf: number[];
  /** From a file's index to the object that it needs. */
  missing: Map<number, string>;
  unfitForZip: Set<number>;
  parts: { policy: string; signer: Facts | null }[];
  faults: string[];
  links: number;
}

export interface PolicyNode {
  depth: number;
  condition?: string;
  gate?: "and" | "or" | "of";
  threshold?: number;
}

/** A job's way back to the page. */
export interface Link {
  /** Resolves when the page has taken them. `done` is the share of the work, from 0 to 1. */
  write(bytes: Bytes, done: number): Promise<void>;
  fileInFolder(name: string): Promise<Blob | undefined>;
}

export interface Jobs {
  start(): void;
  identify(file: Blob): string;
  inspect(bytes: Bytes): Facts;
  unlock(key: KeyFile): void;
  decrypt(job: { reader: Reader; file: Blob; context?: string }): Facts | undefined;
  readPolicy(job: { policy: string; publicKeys: KeyFile[] }): {
    policy: string;
    tree: PolicyNode[];
  };
  encrypt(job: { policy: string; publicKeys: KeyFile[]; file: Blob; armor: boolean }): void;
  listVault(job: { reader: Reader; vault: VaultSource }): Listing;
  /** `paths` are those that the page has shown for `files`, which are places in the listing. */
  saveFromVault(job: {
    reader: Reader;
    vault: VaultSource;
    files: number[];
    paths: string[];
    asZip: boolean;
  }): void;
  request(passphrase: string | undefined): Bytes;
  unseal(job: { sealed: Bytes; request: KeyFile }): Bytes;
}

/** An error, in a form that can cross between threads. */
export interface Failure {
  /** A row of base/reasons.inc, or a word of the page's own. */
  reason: string;
  /** As the command's exit code. */
  code: number;
  cause: string;
  /** The cause, with the core's advice and any further lines. */
  message: string;
}

export type FromWorker =
  | { bytes: Bytes; done: number }
  | { wanted: string }
  | { result: unknown; warnings: string[] }
  | { failure: Failure };

export function failure(reason: string, cause: string): Failure {
  return { reason, code: 1, cause, message: cause };
}
