// Failures and signers, in words for someone who has no command line.
import { type Facts, type Failure, failure } from "../protocol.js";
import { make, note, visible } from "./dom.js";
import { JobFailed } from "./engine.js";

type Wording = [heading: string, advice: string];

const askForAKey = "Ask whoever issues your keys for a new one.";
const getItAgain = "Nothing of it can be trusted. Ask for a new copy.";
const needsTheCommand = "This needs the cpabe command.";

const byReason: Record<string, Wording> = {
  key_falls_short: [
    "Your key does not open this",
    "Ask the sender to include you, or ask for a key that has what is missing.",
  ],
  key_is_revoked: ["Your key was withdrawn", askForAKey],
  key_has_expired: ["Your key has expired", askForAKey],
  key_of_other_authority: [
    "This is for keys from another issuer",
    "Add the key that you have from the sender's organization.",
  ],
  passphrase_wrong: ["That is not the passphrase", "Try again. Capital letters and spaces count."],
  request_unknown: [
    "This key is for another request",
    "Add the secret file that you saved with that request.",
  ],
  not_a_ciphertext: ["This is not an encrypted file that the page can open", ""],
  curve_unknown: ["This page does not have that kind of key", needsTheCommand],
  context_needed: ["This file needs its context", "That is a word or an id that the sender chose."],
  context_differs: [
    "That is not this file's context",
    "If it is right, the file was moved here from elsewhere.",
  ],
  holds_data_key: ["This is a key for records, and not a file to read", ""],
  data_keys_needed: ["This is not an encrypted file that the page can open", ""],
  holds_vault_part: ["This is a piece of a vault", "Add the vault's whole folder, or a zip of it."],
  signature_missing: [
    "This file is not signed",
    "You have asked for a signature, so it stays closed.",
  ],
  signature_forged: ["The signature is forged", getItAgain],
  signer_unwanted: [
    "Someone else has signed this",
    "You have asked for another signer, so it stays closed.",
  ],
  signer_revoked: [
    "The signer's key is no longer valid",
    "Ask the sender to sign it again with a new key.",
  ],
  public_key_stale: ["This public key is out of date", "Ask its issuer for the current one."],
  public_key_unasked: [
    "This was not added",
    "To believe the signers of its issuer, tick the box below, and choose it there.",
  ],
  not_a_vault: [
    "This is not a vault",
    "A vault is a folder with 'revisions', 'parts' and 'data' in it. Other files are added one by one, not as a folder or a zip.",
  ],
  several_vaults: ["Add one vault at a time", ""],
  vault_conflict: [
    "This vault cannot be read yet",
    "Copy it again. If that does not help, tell whoever shares it.",
  ],
  not_arrived: ["Part of the vault is missing", "Finish copying it, and add it again."],
  bad_zip: ["This zip cannot be read", "Download it again, or else unpack it and add the folder."],
  too_large: [
    "This is too large for this browser",
    "Chrome and Edge on a computer have no such limit, and nor has the cpabe command.",
  ],
  unreadable: [
    "The file could not be read or written",
    "It may have changed or moved, or the disk may be full. Add it again.",
  ],
  old_browser: [
    "This browser cannot run the page",
    "Use a current version of Chrome, Edge, Firefox or Safari.",
  ],
};

const byCode: Record<number, Wording> = { 4: ["This is damaged or has been altered", getItAgain] };

export function failureOf(error: unknown): Failure {
  if (error instanceof JobFailed) return error.failure;
  return failure(
    error instanceof DOMException ? "unreadable" : "unexpected",
    error instanceof Error ? error.message : String(error),
  );
}

export function sentence(text: string): string {
  const bare = text
    .replace(/^access denied: /, "")
    .replace(/^the input /, "it ")
    .replace(/[;,]? see cpabe[-\w]*\(\d\)/, "")
    .replace(/^needs /, "it needs ");
  // A name at the start keeps its letter case.
  const start = /^[a-z]+ /.test(bare) ? bare.charAt(0).toUpperCase() + bare.slice(1) : bare;
  return /[.?]$/.test(start) ? start : `${start}.`;
}

export function problem(error: unknown, otherwise = "This cannot be done"): HTMLElement {
  const { reason, code, cause, message } = failureOf(error);
  const [heading, advice] = byReason[reason] ?? byCode[code] ?? [];
  // The core's own advice names no option, so it serves where the page has none.
  const [first = "", ...lines] = (heading ? cause : message).split("\n");
  const element = make(
    "div",
    { className: "problem" },
    make("strong", {}, heading ?? otherwise),
    reason !== "passphrase_wrong" && make("p", {}, sentence(first)),
    lines.length > 0 && make("pre", { tabIndex: 0 }, lines.join("\n")),
    Boolean(advice) && note(advice),
  );
  element.dataset.reason = reason;
  return element;
}

export function refusal(reason: string, cause: string): JobFailed {
  return new JobFailed(failure(reason, cause));
}

// A name that nobody has checked is not shown, since anyone can write any name there.
export function aboutSigner(signer: Facts | null | undefined): HTMLElement | undefined {
  if (!signer) return undefined;
  if (!signer.verified)
    return note("It has a signature, which is checked only if you require one.");
  const attributes = signer.attributes as string[];
  const who = visible(
    `${signer.name ?? `key ${signer.serial}`}${attributes.length > 0 ? ` (${attributes.join(", ")})` : ""}`,
  );
  return make("p", { className: "good" }, "Signed by ", make("bdi", {}, who), ".");
}
