// A list of keys on the page, each with what it is good for.
import type { Bytes, Facts, KeyFile } from "../protocol.js";
import {
  button,
  type Child,
  fill,
  make,
  nameOf,
  note,
  question,
  removeKeepingFocus,
  visible,
} from "./dom.js";
import { forgetKeys, run } from "./engine.js";
import { Task } from "./task.js";
import { problem, refusal } from "./words.js";

let lastId = 0;

export function newId(): number {
  return ++lastId;
}

/** Keys have a limit of 16 MiB, and twice that in UTF-16. */
export async function smallFile(file: Blob): Promise<Bytes> {
  if (file.size > 2 ** 25) throw refusal("not_a_key", "it is too large for a key");
  return new Uint8Array(await file.arrayBuffer());
}

function described(facts: Facts): Child[] {
  const fingerprint = String(facts.fingerprint ?? "").replace(/.{8}(?!$)/g, "$& ");
  if (facts.kind === "public-key") {
    const known = (facts.declared ?? []) as string[];
    return [
      note(
        "Its fingerprint, to compare with what its issuer has told you: ",
        make("code", {}, fingerprint),
      ),
      known.length > 0 && note(`It knows: ${visible(known.join("; "))}`),
    ];
  }
  if (facts.kind === "master-key")
    return [note("A master key. It opens every file of its issuer.")];
  const chips = (facts.attributes as string[]).map((one) =>
    make("li", {}, make("bdi", {}, visible(one))),
  );
  const holder = typeof facts.name === "string" ? `Issued to ${visible(facts.name)}` : "Issued";
  return [
    note(`${holder} on ${facts.issued}${facts.expires ? `, valid until ${facts.expires}` : ""}.`),
    chips.length > 0 &&
      make("ul", { className: "chips", ariaLabel: "What the key says of you" }, ...chips),
  ];
}

export class KeyList {
  /** Those that can be used: sound, and unlocked. */
  usable: KeyFile[] = [];
  readonly #element: HTMLElement;
  readonly #onChange: () => void;
  readonly #cards = new Map<HTMLElement, KeyFile>();

  constructor(element: HTMLElement, onChange: () => void) {
    this.#element = element;
    this.#onChange = onChange;
  }

  get hasUnusable(): boolean {
    return this.#cards.size > this.usable.length;
  }

  async add(name: string, file: Blob, passphrase?: string): Promise<void> {
    const key: KeyFile = { id: newId(), name, bytes: new Uint8Array(), passphrase };
    const task = new Task();
    const about = make("div");
    const remove = () => {
      task.show();
      removeKeepingFocus(card);
      this.#cards.delete(card);
      this.usable = this.usable.filter((other) => other !== key);
      forgetKeys();
      this.#onChange();
    };
    const card = make(
      "li",
      { className: "card" },
      make(
        "header",
        {},
        nameOf(name),
        button("Remove", remove, "quiet", `Remove ${visible(name)}`),
      ),
      about,
      task.element,
    );
    const ask = () => question("Passphrase", "password", "Unlock", unlock);
    const unlock = async (typed?: string) => {
      key.passphrase = typed;
      const explain = (error: unknown) => [problem(error), typed !== undefined && ask()];
      if (!(await task.run("Checking", (extras) => run("unlock", key, extras), check, explain)))
        return;
      task.show();
      this.usable = [...this.usable, key];
      this.#onChange();
    };
    const check = async (): Promise<void> => {
      const read = await task.run(
        "Checking",
        async (extras) => {
          key.bytes = await smallFile(file);
          return run("inspect", key.bytes, extras);
        },
        check,
      );
      if (!read) return this.#onChange();
      if (
        [...this.#cards.values()].some(
          (other) => other !== key && other.bytes.join() === key.bytes.join(),
        )
      ) {
        this.#cards.delete(card);
        return card.remove();
      }
      fill(about, ...described(read.result));
      if (!read.result.protected || passphrase !== undefined) return unlock(passphrase);
      task.show(ask());
      task.element.querySelector("input")?.focus();
      this.#onChange();
    };
    this.#cards.set(card, key);
    this.#element.append(card);
    await check();
  }
}
