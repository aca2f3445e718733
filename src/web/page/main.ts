// The tabs, and sorting whatever is chosen, dropped or pasted by what it is.
import { addForUnsealing, needsAttention } from "./asking.js";
import { byId, fill } from "./dom.js";
import { addPlainFile, publicKeys } from "./encrypting.js";
import { run } from "./engine.js";
import { chosenFolder, dropped } from "./folders.js";
import { addEncryptedFile, addVault, offerToTrust, ownKeys, trust } from "./opening.js";
import { problem, refusal } from "./words.js";

const tabs = [...document.querySelectorAll<HTMLElement>("[role=tab]")];
let shown = "open";

function showTab(name: string): void {
  shown = name;
  fill(byId("alert"));
  for (const tab of tabs) {
    const panel = tab.getAttribute("aria-controls") as string;
    tab.ariaSelected = String(panel === name);
    tab.tabIndex = panel === name ? 0 : -1;
    byId(panel).hidden = panel !== name;
  }
}

tabs.forEach((tab, index) => {
  tab.onclick = () => showTab(tab.getAttribute("aria-controls") as string);
  tab.onkeydown = ({ key }) => {
    const place = { ArrowLeft: index - 1, ArrowRight: (index + 1) % tabs.length, Home: 0, End: -1 }[
      key
    ];
    const next = place === undefined ? undefined : tabs.at(place);
    next?.focus();
    next?.click();
  };
});

// `tab` is where the file was given. An earlier one of the same drop may have shown another since.
async function take(file: File, tab: string, savedAs?: string): Promise<void> {
  const kind = await run("identify", file);
  if (tab === "encrypt")
    return kind === "public-key" ? publicKeys.add(file.name, file) : addPlainFile(file);
  if (
    kind === "sealed-key" ||
    kind === "request-key" ||
    (tab === "ask" && ["", "damaged"].includes(kind))
  ) {
    showTab("ask");
    return addForUnsealing(file);
  }
  if (tab === "ask" || !needsAttention()) showTab("open");
  if (kind === "user-key" || kind === "master-key") return ownKeys.add(file.name, file);
  if (kind === "public-key") return offerToTrust(file.name, file);
  if (kind === "zip") return addVault(file.name, file);
  // The core says what anything else is.
  addEncryptedFile(file.name, file, savedAs);
}

// Mail programs put text around armor and keys, wrap long lines, and quote them in a reply.
function pasted(text: string): File[] {
  const unquoted = text.replaceAll("\u00a0", " ").replace(/^[>\s]+/gm, "");
  const key = /\{\s*".*\}/s.exec(unquoted)?.[0].replace(/\r?\n/g, "");
  const armor = unquoted.match(/-----BEGIN CPABE.*?-----END CPABE[ A-Z]*-----/gs) ?? [];
  const found = key === undefined ? armor : [key, ...armor];
  return (found.length > 0 ? found : [text]).map((one) => new File([one], "Pasted text"));
}

// One after another, so that the cards keep the order of the files.
let turn = Promise.resolve();

function inTurn(work: () => unknown): void {
  turn = turn.then(work).then(
    () => {},
    (error) => fill(byId("alert"), problem(error)),
  );
}

function whenChosen(input: HTMLInputElement, use: (files: FileList) => void): void {
  input.onchange = () => {
    fill(byId("alert"));
    if (input.files?.length) use(input.files);
    input.value = ""; // so that the same file can be chosen again
  };
}

for (const opener of document.querySelectorAll<HTMLElement>("[data-chooses]")) {
  opener.onclick = () => byId(opener.dataset.chooses as string).click();
}
whenChosen(byId("any-files"), (files) => {
  const tab = shown;
  for (const file of files) inTurn(() => take(file, tab));
});
whenChosen(byId("files-to-encrypt"), (files) => [...files].forEach(addPlainFile));
whenChosen(byId("a-public-key"), (files) => {
  for (const file of files) {
    inTurn(async () => {
      if ((await run("identify", file)) !== "public-key")
        throw refusal("not_a_key", `${file.name} is not a public key`);
      await (shown === "open" ? trust(file.name, file) : publicKeys.add(file.name, file));
    });
  }
});
whenChosen(byId("a-folder"), (files) => {
  const { name, folder } = chosenFolder(files);
  inTurn(() => addVault(name, folder));
});

for (const taker of document.querySelectorAll<HTMLElement>("[data-takes]")) {
  taker.onclick = () => {
    const area = byId<HTMLTextAreaElement>(taker.dataset.takes as string);
    if (area.value.trim() === "") return area.focus();
    const tab = shown;
    for (const file of pasted(area.value)) inTurn(() => take(file, tab, "message.txt"));
    area.value = "";
  };
}

// Without these, the browser would leave the page to show the file.
addEventListener("dragover", (event) => {
  if (!event.dataTransfer?.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.add("dragging");
});
addEventListener("dragleave", () => document.body.classList.remove("dragging"));
addEventListener("drop", (event) => {
  if (!event.dataTransfer?.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.remove("dragging");
  fill(byId("alert"));
  const tab = shown;
  for (const one of dropped(event.dataTransfer)) {
    inTurn(async () => {
      if ("file" in one) return take(one.file, tab);
      if (shown === "encrypt")
        throw refusal("folder", "a folder cannot be encrypted here; make a zip of it first");
      showTab("open");
      addVault(one.name, await one.folder);
    });
  }
});

inTurn(async () => {
  await run("start", undefined);
  document.body.dataset.ready = String(Math.round(performance.now()));
});
