// Making a request, and opening the sealed key that comes back.
import type { Bytes } from "../protocol.js";
import { byId, type Child, make, note, question } from "./dom.js";
import { run } from "./engine.js";
import { newId, smallFile } from "./keys.js";
import { ownKeys } from "./opening.js";
import { Task } from "./task.js";
import { failureOf, problem, refusal } from "./words.js";

const passphrase = byId<HTMLInputElement>("new-passphrase");
const repeated = byId<HTMLInputElement>("repeated-passphrase");
const making = new Task();
const unsealing = new Task();
const requests: { bytes: Bytes; text: unknown; passphrase?: string }[] = [];
let sealed: { bytes: Bytes; text: unknown } | undefined;

function secretFile(bytes: Bytes): Blob {
  return new Blob([bytes], { type: "application/octet-stream" });
}

async function makeRequest(): Promise<void> {
  byId("request").hidden = true;
  if (passphrase.value !== repeated.value) {
    return making.show(problem(refusal("passphrases_differ", "the two passphrases differ")));
  }
  const chosen = passphrase.value || undefined;
  const made = await making.run(
    "Making a request",
    async (extras) => {
      const bytes = await run("request", chosen, extras);
      return { bytes, facts: await run("inspect", bytes, extras) };
    },
    makeRequest,
  );
  if (!made) return;
  const { bytes, facts } = made.result;
  const remark = note(
    "Keep this file, and send it to nobody. Your key cannot be opened without it, and this page keeps nothing.",
  );
  // A request is of no use without its secret, so it shows only once that has been saved.
  making.offerWhole("request-secret.json", secretFile(bytes), remark).onclick = () => {
    requests.push({ bytes, text: facts.request, passphrase: chosen });
    passphrase.value = repeated.value = "";
    byId<HTMLTextAreaElement>("request-text").value = String(facts.request);
    byId("check-code").textContent = String(facts.check_code);
    byId("request").hidden = false;
  };
}

async function unseal(typed?: string): Promise<void> {
  const key = sealed;
  if (!key) return unsealing.show(note("Waiting for the key that you were sent."));
  const own = requests.findLast(({ text }) => text === key.text) ?? requests.at(-1);
  if (!own)
    return unsealing.show(note("Waiting for the secret file that you saved with your request."));
  const request = { id: newId(), name: "", bytes: own.bytes, passphrase: typed ?? own.passphrase };
  const explain = (error: unknown): Child[] => {
    const needsPassphrase = failureOf(error).reason === "passphrase_wrong";
    return [
      (!needsPassphrase || typed !== undefined) && problem(error),
      needsPassphrase && question("The passphrase of your request", "password", "Unlock", unseal),
    ];
  };
  const opened = await unsealing.run(
    "Opening",
    (extras) => run("unseal", { sealed: key.bytes, request }, extras),
    () => unseal(typed),
    explain,
  );
  if (!opened) return;
  const { fingerprint } = await run("inspect", key.bytes);
  const file = secretFile(opened.result);
  unsealing.offerWhole(
    "my.key",
    file,
    make(
      "p",
      { className: "good" },
      `This is your key${request.passphrase ? ", under the same passphrase" : ""}. Save it, and send it to nobody.`,
    ),
    note("Its issuer's fingerprint: ", make("code", {}, String(fingerprint))),
  );
  await ownKeys.add("my.key", file, request.passphrase);
}

/** Whether a new key waits for a passphrase, or could not be opened. */
export function needsAttention(): boolean {
  return !byId("ask").hidden && unsealing.element.querySelector(".problem, input") !== null;
}

/** Either of the two files that a new key is made from. */
export async function addForUnsealing(file: Blob): Promise<void> {
  const read = await unsealing.run(
    "Checking",
    async (extras) => {
      const bytes = await smallFile(file);
      return { bytes, facts: await run("inspect", bytes, extras) };
    },
    () => addForUnsealing(file),
  );
  if (!read) return;
  const { bytes, facts } = read.result;
  if (facts.kind === "sealed-key") sealed = { bytes, text: facts.request };
  else if (facts.kind === "request-key") requests.push({ bytes, text: facts.request });
  else
    return unsealing.show(
      problem(refusal("not_a_key", "it is neither a sealed key nor the secret file of a request")),
    );
  await unseal();
}

byId("make-request").onclick = makeRequest;
byId("making").append(making.element);
byId("unsealing").append(unsealing.element);
byId<HTMLTextAreaElement>("request-text").onfocus = (event) =>
  (event.target as HTMLTextAreaElement).select();
