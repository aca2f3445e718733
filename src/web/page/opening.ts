// The reader's keys, the demand for a signer, and the files and vaults that they are tried on.
import type { Reader } from "../protocol.js";
import { button, byId, make, nameOf, note, question, removeKeepingFocus, visible } from "./dom.js";
import { run } from "./engine.js";
import type { Folder } from "./folders.js";
import { KeyList, newId } from "./keys.js";
import { Task } from "./task.js";
import { VaultView } from "./vault.js";
import { aboutSigner, failureOf, problem, refusal } from "./words.js";

interface Item {
  task: Task;
  /** Whether it has opened, so that another key would change nothing. */
  isOpen: boolean;
  open(reader: Reader): Promise<void>;
}

const items = new Set<Item>();
const requires = byId<HTMLInputElement>("requires");
const signerName = byId<HTMLInputElement>("signer-name");
const signerPolicy = byId<HTMLInputElement>("signer-policy");

let keysBefore = 0;
export const ownKeys = new KeyList(byId("keys"), () => {
  const hasLostOne = ownKeys.usable.length < keysBefore;
  keysBefore = ownKeys.usable.length;
  byId("no-keys").hidden = keysBefore > 0 || ownKeys.hasUnusable;
  for (const item of items) if (hasLostOne || !item.isOpen) attempt(item);
});
const trusted = new KeyList(byId("trusted"), attemptAll);

function attemptAll(): void {
  byId("demand").hidden = !requires.checked;
  for (const item of items) attempt(item);
}

// Either who reads, or what is still needed. A demand that is half filled in opens nothing.
function readerNow(): Reader | string {
  const keys = ownKeys.usable;
  if (keys.length === 0)
    return ownKeys.hasUnusable ? "Waiting for a key that is unlocked." : "Waiting for your key.";
  if (!requires.checked) return { keys };
  const [signer, signedBy] = [signerName, signerPolicy].map(
    (input) => input.value.trim() || undefined,
  );
  if (trusted.usable.length === 0) return "Waiting for the public key of the signer's issuer.";
  if (!signer && !signedBy) return "Waiting for the signer's name or attributes.";
  return { keys, demand: { trust: trusted.usable, signer, signedBy } };
}

function attempt(item: Item, reader = readerNow()): void {
  item.isOpen = false;
  if (typeof reader === "string") item.task.show(note(reader));
  else void item.open(reader);
}

function addCard(name: string, item: Item): void {
  const remove = () => {
    item.task.show();
    items.delete(item);
    removeKeepingFocus(card);
    byId("no-files").hidden = items.size > 0;
  };
  const header = make(
    "header",
    {},
    nameOf(name),
    button("Remove", remove, "quiet", `Remove ${visible(name)}`),
  );
  const card = make("li", { className: "card" }, header, item.task.element);
  byId("files").append(card);
  byId("no-files").hidden = true;
  items.add(item);
  attempt(item);
}

function openedName(name: string): string {
  const bare = name.replace(/\.cpabe( ?\(\d+\))?(\.txt|\.asc)?$/i, "");
  return bare && bare !== name ? bare : `opened-${name}`;
}

export function addEncryptedFile(name: string, file: Blob, savedAs = openedName(name)): void {
  let context: string | undefined;
  const giveContext = (typed: string) => {
    context = typed;
    attempt(item);
  };
  const explain = (error: unknown) => [
    problem(error),
    ["context_needed", "context_differs"].includes(failureOf(error).reason) &&
      question("Context", "text", "Open", giveContext),
    failureOf(error).code === 3 &&
      ownKeys.hasUnusable &&
      note("A key that is still locked was not tried."),
  ];
  const item: Item = {
    task: new Task(),
    isOpen: false,
    async open(reader) {
      const job = async (extras: object) => {
        const signer = await run("decrypt", { reader, file, context }, extras);
        item.isOpen = true;
        return [aboutSigner(signer)];
      };
      await item.task.offer(
        "Opening",
        { name: savedAs, expectedSize: file.size, needsVerifying: true, job },
        explain,
      );
    },
  };
  addCard(name, item);
}

export function addVault(name: string, given: Blob | Folder): void {
  const vault = { id: newId(), name, contents: given instanceof Blob ? given : [...given.keys()] };
  const fileInFolder = async (file: string) =>
    given instanceof Blob ? undefined : given.get(file)?.();
  const item: Item = {
    task: new Task(),
    isOpen: false, // always, since a further key may open further files
    async open(reader) {
      const list = (extras: object) =>
        run("listVault", { reader, vault }, { ...extras, fileInFolder });
      const listed = await item.task.run("Reading the vault", list, () => attempt(item));
      if (!listed) return;
      const view = new VaultView(name, listed.result, (files, asZip, extras) => {
        const paths = files.map((index) => listed.result.paths[index] as string);
        return run(
          "saveFromVault",
          { reader, vault, files, paths, asZip },
          { ...extras, fileInFolder },
        );
      });
      item.task.show(...listed.warnings, ...view.summary());
      item.task.accompany(view.element, () => view.close());
    },
  };
  addCard(name, item);
}

export function trust(name: string, file: Blob): Promise<void> {
  return trusted.add(name, file);
}

/** A public key among a mail's attachments must not widen a demand, nor make one. */
export function offerToTrust(name: string, file: Blob): Promise<void> {
  if (requires.checked && trusted.usable.length === 0) return trust(name, file);
  throw refusal("public_key_unasked", `${visible(name)} is a public key, which opens nothing`);
}

requires.onchange = attemptAll;
for (const input of [signerName, signerPolicy]) {
  let timer: ReturnType<typeof setTimeout> | undefined;
  // What opened under the old demand is withdrawn at once.
  input.oninput = () => {
    for (const item of items) attempt(item, "Waiting for you to finish typing.");
    clearTimeout(timer);
    timer = setTimeout(attemptAll, 400);
  };
}
