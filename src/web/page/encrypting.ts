// Encrypting files or a message to a policy, and showing how the policy is read.
import type { PolicyNode } from "../protocol.js";
import {
  button,
  byId,
  type Child,
  fill,
  make,
  nameOf,
  note,
  removeKeepingFocus,
  visible,
} from "./dom.js";
import { run } from "./engine.js";
import { KeyList } from "./keys.js";
import { Task } from "./task.js";
import { problem, sentence } from "./words.js";

const policy = byId<HTMLTextAreaElement>("policy");
const message = byId<HTMLTextAreaElement>("message");
const asText = byId<HTMLInputElement>("as-text");
const start = byId<HTMLButtonElement>("start-encrypting");
const inputs = new Map<Task, File>();
const ofMessage = new Task();
let isPolicyGood = false;

export const publicKeys = new KeyList(byId("public-keys"), policyChanged);

function tree(nodes: PolicyNode[]): HTMLElement {
  const lists = [make("ul", { className: "tree" })];
  for (const { depth, condition, gate, threshold } of nodes) {
    const words =
      gate === "and"
        ? "All of these:"
        : gate === "or"
          ? "Any one of these:"
          : `At least ${threshold} of these:`;
    lists[depth + 1] = make("ul");
    const contents =
      condition === undefined ? [words, lists[depth + 1]] : [make("code", {}, condition)];
    lists[depth]?.append(make("li", {}, ...contents));
  }
  return lists[0] as HTMLElement;
}

// An output that is on offer always matches what the page shows.
function withdrawOutputs(): void {
  for (const task of [...inputs.keys(), ofMessage]) task.show();
  const lacks =
    publicKeys.usable.length === 0
      ? "Add a public key first."
      : !isPolicyGood
        ? "Say who may open it first."
        : inputs.size === 0 && message.value === ""
          ? "Add a file or a message first."
          : "";
  start.disabled = lacks !== "";
  byId("lacks").textContent = lacks;
}

let timer: ReturnType<typeof setTimeout> | undefined;
let readings = 0;

function policyChanged(): void {
  const reading = ++readings;
  const read = async () => {
    const warnings: Child[] = [];
    const onWarning = (warning: string) =>
      warnings.push(make("p", { className: "caution" }, sentence(warning)));
    if (publicKeys.usable.length > 1 && !policy.value.includes("::"))
      onWarning("a key from the issuer of any one of these public keys will do");
    const job = { policy: policy.value, publicKeys: publicKeys.usable };
    const [isGood, lines] = await run("readPolicy", job, { onWarning }).then(
      (found) =>
        [true, [note("A key opens it if it has:"), tree(found.tree), ...warnings]] as const,
      (error) => [false, [problem(error, "This cannot be read yet")]] as const,
    );
    if (reading !== readings) return;
    isPolicyGood = isGood;
    policy.ariaInvalid = String(!isGood);
    fill(byId("reading"), ...lines);
    withdrawOutputs();
  };
  isPolicyGood = false;
  withdrawOutputs();
  clearTimeout(timer);
  if (policy.value.trim() !== "") timer = setTimeout(read, 150);
  else fill(byId("reading"));
}

function encrypt(task: Task, name: string, file: Blob, armor: boolean): Promise<Blob | undefined> {
  const given = { policy: policy.value, publicKeys: publicKeys.usable, file, armor };
  const job = (extras: object) => run("encrypt", given, extras).then(() => []);
  return task.offer("Encrypting", {
    name: `${name}.cpabe`,
    expectedSize: file.size * (armor ? 1.36 : 1),
    needsVerifying: false,
    job,
  });
}

export function addPlainFile(file: File): void {
  const task = new Task();
  const remove = () => {
    task.show();
    inputs.delete(task);
    removeKeepingFocus(card);
    withdrawOutputs();
  };
  const header = make(
    "header",
    {},
    nameOf(file.name),
    button("Remove", remove, "quiet", `Remove ${visible(file.name)}`),
  );
  const card = make("li", { className: "card" }, header, task.element);
  byId("plain-files").append(card);
  inputs.set(task, file);
  withdrawOutputs();
}

start.onclick = async () => {
  for (const [task, file] of inputs) void encrypt(task, file.name, file, asText.checked);
  if (message.value === "") return;
  const armor = await (
    await encrypt(ofMessage, "message.txt", new Blob([message.value]), true)
  )?.text();
  if (armor === undefined || !ofMessage.element.querySelector("a")) return;
  const text = make("textarea", {
    readOnly: true,
    rows: 6,
    value: armor,
    ariaLabel: "The encrypted message",
    className: "code",
  });
  text.onfocus = () => text.select();
  ofMessage.element.append(note("Or copy this into an e-mail:"), text);
};
byId("message-task").append(ofMessage.element);
policy.oninput = policyChanged;
message.oninput = asText.onchange = withdrawOutputs;
withdrawOutputs();
