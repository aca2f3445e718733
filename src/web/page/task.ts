// The place where one job shows its progress, and then its result or its problem.
import type { Bytes } from "../protocol.js";
import { button, type Child, fill, make, note, sizeInWords, visible } from "./dom.js";
import type { Extras } from "./engine.js";
import { problem, refusal, sentence } from "./words.js";

interface SaveHandle {
  createWritable(): Promise<FileSystemWritableFileStream>;
}

declare global {
  interface Window {
    showSaveFilePicker?(options: { suggestedName: string }): Promise<SaveHandle>;
  }
}

// An output is held in memory until it has verified. Where the browser can write to a file, a larger
// one is only verified at first, and is made again when it is saved.
const mostHeldBeforeAFile = 100e6;
const mostHeld = 2e9;

export interface Output {
  name: string;
  expectedSize: number;
  /** Whether the job can fail in the middle, for damage. */
  needsVerifying: boolean;
  /** What it resolves to is shown beside the button. */
  job(extras: Extras): Promise<Child[]>;
}

export class Task {
  readonly element = make("div", { className: "task", role: "status" });
  #running: AbortController | undefined;
  #address: string | undefined;
  #dismiss: (() => void) | undefined;

  /** Ends what it was doing, and withdraws what it has offered. */
  show(...children: Child[]): void {
    this.#running?.abort();
    if (this.#address) URL.revokeObjectURL(this.#address);
    this.#dismiss?.();
    this.#running = this.#address = this.#dismiss = undefined;
    this.#replace(...children);
  }

  /** For a result that is too long to be read aloud as a status. It goes at the next `show`. */
  accompany(element: HTMLElement, close: () => void): void {
    this.element.after(element);
    this.#dismiss = () => {
      close();
      element.remove();
    };
  }

  /** Resolves to undefined if the work has failed or was cancelled, which it has then shown. */
  async run<Result>(
    label: string,
    work: (extras: Extras & { signal: AbortSignal }) => Promise<Result>,
    again: () => unknown,
    explain: (error: unknown) => Child[] = (error) => [problem(error)],
  ): Promise<{ result: Result; warnings: Child[] } | undefined> {
    const bar = make("progress", { ariaLabel: label });
    const cancel = () => this.show(note("Cancelled."), button("Start again", again));
    this.show(
      make(
        "div",
        { className: "working" },
        make("span", {}, `${label}…`),
        bar,
        button("Cancel", cancel),
      ),
    );
    this.#running = new AbortController();
    const { signal } = this.#running;
    const warnings: Child[] = [];
    try {
      const result = await work({
        signal,
        take: (_, done) => Object.assign(bar, { value: done }),
        onWarning: (message) =>
          warnings.push(make("p", { className: "caution" }, sentence(message))),
      });
      return signal.aborted ? undefined : { result, warnings };
    } catch (error) {
      if (!signal.aborted) this.#replace(...explain(error));
      return undefined;
    }
  }

  /** Makes the output, and only if all of it is good, offers it. Resolves to it if it is in memory. */
  async offer(
    label: string,
    output: Output,
    explain?: (error: unknown) => Child[],
  ): Promise<Blob | undefined> {
    const canPick = window.showSaveFilePicker !== undefined;
    const tooLarge = refusal("too_large", `it can hold at most ${sizeInWords(mostHeld)}`);
    let pieces: Blob[] | undefined =
      canPick && output.expectedSize > mostHeldBeforeAFile ? undefined : [];
    let size = 0;
    const check = async (extras: Extras) => {
      if (!canPick && output.expectedSize > mostHeld) throw tooLarge;
      if (!pieces && !output.needsVerifying) return [];
      const take = (bytes: Bytes, done: number) => {
        size += bytes.length;
        if (canPick && size > mostHeldBeforeAFile) pieces = undefined;
        if (pieces && size > mostHeld) throw tooLarge;
        pieces?.push(new Blob([bytes]));
        extras.take?.(bytes, done);
      };
      return output.job({ ...extras, take });
    };
    const checked = await this.run(label, check, () => this.offer(label, output, explain), explain);
    if (!checked) return undefined;
    // With this type, no browser shows the contents, even if the link is opened in a tab.
    const whole = pieces && new Blob(pieces, { type: "application/octet-stream" });
    const remarks = [...checked.result, ...checked.warnings];
    if (whole) this.offerWhole(output.name, whole, ...remarks);
    else this.#offerFile(output, size || output.expectedSize, remarks);
    return whole;
  }

  offerWhole(name: string, whole: Blob, ...remarks: Child[]): HTMLAnchorElement {
    const link = make("a", { className: "button primary", download: visible(name) }, "Save");
    link.ariaLabel = `Save ${visible(name)}`;
    this.show(this.#ready(link, name, whole.size), ...remarks);
    link.href = this.#address = URL.createObjectURL(whole);
    if (document.activeElement === this.element) link.focus();
    return link;
  }

  #offerFile(output: Output, size: number, remarks: Child[], ...before: Child[]): void {
    const offerAgain = (...lines: Child[]) => this.#offerFile(output, size, remarks, ...lines);
    // The browser writes aside, and puts the file in place only when it is closed.
    const write = async (handle: SaveHandle, extras: Extras & { signal: AbortSignal }) => {
      const file = await handle.createWritable();
      try {
        await output.job({
          ...extras,
          take: (bytes, done) => file.write(bytes).then(() => extras.take?.(bytes, done)),
        });
        extras.signal.throwIfAborted();
      } catch (error) {
        await file.abort();
        throw error;
      }
      await file.close();
    };
    const save = async () => {
      const handle = await window
        .showSaveFilePicker?.({ suggestedName: visible(output.name) })
        .catch((error) => {
          if (error.name !== "AbortError") offerAgain(problem(error));
        });
      if (
        handle &&
        (await this.run(
          "Saving",
          (extras) => write(handle, extras),
          () => offerAgain(),
        ))
      ) {
        offerAgain(make("p", { className: "good" }, "Saved."));
      }
    };
    const ready = this.#ready(
      button("Save…", save, "primary", `Save ${visible(output.name)}`),
      output.name,
      size,
    );
    this.show(...before, ready, ...remarks);
  }

  #ready(control: HTMLElement, name: string, size: number): HTMLElement {
    const what = make(
      "span",
      {},
      make("bdi", {}, visible(name)),
      make("span", { className: "note" }, ` ${sizeInWords(size)}`),
    );
    return make("div", { className: "ready" }, control, what);
  }

  // The keyboard stays here when the button that it was on goes.
  #replace(...children: Child[]): void {
    const hadFocus = this.element.contains(document.activeElement);
    fill(this.element, ...children);
    this.element.tabIndex = -1;
    if (hadFocus)
      (
        this.element.querySelector<HTMLElement>("input, a[href], button.primary") ?? this.element
      ).focus();
  }
}
