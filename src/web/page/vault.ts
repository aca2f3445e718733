// Browsing and searching the files of a vault, and saving one or a selection.
import type { Listing } from "../protocol.js";
import {
  button,
  type Child,
  counted,
  fill,
  make,
  nameOf,
  note,
  sizeInWords,
  visible,
} from "./dom.js";
import type { Extras } from "./engine.js";
import { Task } from "./task.js";
import { aboutSigner, sentence } from "./words.js";

type Save = (files: number[], asZip: boolean, extras: Extras) => Promise<unknown>;

/** A file, or a folder and all the files below it. */
interface Row {
  label: string;
  folder?: string;
  files: number[];
}

const rowsAtOnce = 100;

function folded(text: string): string {
  return text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
}

export class VaultView {
  readonly element: HTMLElement;
  readonly #name: string;
  readonly #listing: Listing;
  readonly #save: Save;
  readonly #search = make("input", { type: "search", autocomplete: "off", spellcheck: false });
  readonly #place = make("nav", { className: "place", ariaLabel: "Folder", tabIndex: -1 });
  readonly #table = make("div");
  readonly #selection = make("div", { className: "ready" });
  readonly #task = new Task();
  readonly #selected = new Set<number>();
  #foldedPaths: string[] | undefined;
  #folder = "";

  constructor(name: string, listing: Listing, save: Save) {
    this.#name = name;
    this.#listing = listing;
    this.#save = save;
    this.#search.oninput = () => this.#show();
    const actions = make("div", { className: "actions" }, this.#selection, this.#task.element);
    this.element = make(
      "div",
      { className: "vault" },
      make("label", {}, "Search by name", this.#search),
      this.#place,
      this.#table,
      actions,
    );
    this.#show();
  }

  close(): void {
    this.#task.show();
  }

  summary(): Child[] {
    const { paths, sizes, parts, faults, missing, links } = this.#listing;
    const signers = new Map(
      parts.map(({ signer }) => aboutSigner(signer)).map((line) => [line?.textContent, line]),
    );
    const lines = (label: string, text: string[]) =>
      make(
        "details",
        { className: "caution" },
        make("summary", {}, label),
        make("textarea", { readOnly: true, rows: 4, ariaLabel: label, value: text.join("\n") }),
      );
    return [
      make(
        "p",
        {},
        `Your key opens ${counted(paths.length, "file")}, with ${sizeInWords(sizes.reduce((a, b) => a + b, 0))} in all.`,
      ),
      ...signers.values(),
      faults.length > 0 &&
        lines(
          "Some of the vault could not be read, so this list may be incomplete",
          faults.map(sentence),
        ),
      missing.size > 0 &&
        lines(
          `${counted(missing.size, "file")} cannot be saved until these pieces are copied too`,
          [...new Set(missing.values())],
        ),
      links > 0 &&
        note(`It also has ${counted(links, "symbolic link")}, which the page leaves out.`),
    ];
  }

  #rows(): Row[] {
    const { paths } = this.#listing;
    const words = folded(this.#search.value)
      .split(/[\s*]+/)
      .filter(Boolean);
    const rows: Row[] = [];
    if (words.length > 0) {
      this.#foldedPaths ??= paths.map(folded);
      this.#foldedPaths.forEach((path, index) => {
        if (words.every((word) => path.includes(word)))
          rows.push({ label: paths[index] as string, files: [index] });
      });
      return rows;
    }
    const folders = new Map<string, Row>();
    for (const [index, path] of paths.entries()) {
      if (!path.startsWith(this.#folder)) continue;
      const end = path.indexOf("/", this.#folder.length);
      const label = path.slice(this.#folder.length, end < 0 ? undefined : end);
      if (end < 0) rows.push({ label, files: [index] });
      else if (folders.has(label)) folders.get(label)?.files.push(index);
      else folders.set(label, { label, folder: path.slice(0, end + 1), files: [index] });
    }
    return [...folders.values(), ...rows];
  }

  #goTo(folder: string): void {
    this.#folder = folder;
    this.#show();
    this.#place.focus();
  }

  #show(): void {
    const rows = this.#rows();
    const names = this.#folder.split("/").slice(0, -1);
    const steps = [this.#name, ...names].map((name, depth) => {
      const folder = names
        .slice(0, depth)
        .map((one) => `${one}/`)
        .join("");
      return depth === names.length
        ? nameOf(name)
        : button(visible(name), () => this.#goTo(folder), "link");
    });
    const found = make("span", { role: "status" }, `${counted(rows.length, "file")} found`);
    fill(this.#place, ...(this.#search.value.trim() ? [found] : steps));

    const boxes = new Map<HTMLInputElement, number[]>();
    const box = (label: string, files: number[]) => {
      const input = make("input", { type: "checkbox", ariaLabel: label });
      input.onchange = () => {
        for (const index of files) this.#selected[input.checked ? "add" : "delete"](index);
        this.#task.show(); // what is on offer was made from the old selection
        this.#showSelection(boxes);
      };
      boxes.set(input, files);
      return input;
    };
    const heading = (label: Child, className = "") =>
      make("th", { scope: "col", className }, label);
    const all = box(
      "Select all of these",
      rows.flatMap((row) => row.files),
    );
    const head = make(
      "tr",
      {},
      heading(all, "tick"),
      heading("Name"),
      heading("Changed", "wide"),
      heading("Size", "size"),
      heading(make("span", { className: "unseen" }, "Save"), "save"),
    );
    const body = make("tbody");
    const showMore = () => {
      const next = rows.slice(body.rows.length, body.rows.length + rowsAtOnce);
      body.append(
        ...next.map((row) => this.#line(row, box(`Select ${visible(row.label)}`, row.files))),
      );
      more.hidden = body.rows.length === rows.length;
      more.textContent = `Show more (${(rows.length - body.rows.length).toLocaleString("en")} left)`;
      this.#showSelection(boxes);
    };
    const more = button("", showMore);
    fill(this.#table, make("table", {}, make("thead", {}, head), body), more);
    showMore();
  }

  #line({ label, folder, files }: Row, box: HTMLElement): HTMLElement {
    const { times, missing, parts, partOf } = this.#listing;
    const index = files[0] as number;
    const day = new Date((times[index] as number) * 1000);
    const name = folder
      ? button(`${visible(label)}/`, () => this.#goTo(folder), "link")
      : nameOf(label);
    if (!folder) name.title = `For: ${parts[partOf[index] as number]?.policy}`;
    const action = missing.has(index)
      ? note("Missing")
      : button(
          "Save",
          () => this.#offer(files, label.replace(/.*\//s, ""), false),
          "quiet",
          `Save ${visible(label)}`,
        );
    const cell = (className: string, child: Child) => make("td", { className }, child);
    return make(
      "tr",
      {},
      cell("tick", box),
      cell("", name),
      cell(
        "wide note",
        folder
          ? counted(files.length, "file")
          : day.toLocaleDateString(undefined, { year: "numeric", month: "short", day: "numeric" }),
      ),
      cell("size note", sizeInWords(this.#sizeOf(files))),
      cell("save", !folder && action),
    );
  }

  #showSelection(boxes: Map<HTMLInputElement, number[]>): void {
    for (const [input, files] of boxes) {
      const count =
        this.#selected.size > 0 ? files.filter((index) => this.#selected.has(index)).length : 0;
      input.checked = count > 0 && count === files.length;
      input.indeterminate = count > 0 && !input.checked;
    }
    const { missing, unfitForZip } = this.#listing;
    const chosen = [...this.#selected].sort((a, b) => a - b);
    const here = chosen.filter((index) => !missing.has(index));
    const files = here.filter((index) => !unfitForZip.has(index));
    const zip = () => this.#offer(files, `${this.#name.replace(/\.zip$/i, "")}-opened.zip`, true);
    const leftOut = (count: number, why: string) =>
      count > 0 &&
      make("span", { className: "caution" }, `Left out: ${counted(count, "file")} ${why}.`);
    fill(
      this.#selection,
      files.length > 0 && button(`Save ${counted(files.length, "file")} as a zip`, zip, "primary"),
      leftOut(chosen.length - here.length, "with missing pieces"),
      leftOut(
        here.length - files.length,
        "whose names are not safe in a zip; save those one by one",
      ),
    );
  }

  #sizeOf(files: number[]): number {
    return files.reduce((sum, index) => sum + (this.#listing.sizes[index] as number), 0);
  }

  async #offer(files: number[], name: string, asZip: boolean): Promise<void> {
    const job = (extras: Extras) => this.#save(files, asZip, extras).then(() => []);
    // Save has been pressed once already.
    if (
      await this.#task.offer("Opening", {
        name,
        expectedSize: this.#sizeOf(files),
        needsVerifying: true,
        job,
      })
    ) {
      this.#task.element.querySelector("a")?.click();
    }
  }
}
