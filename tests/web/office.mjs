// A scratch directory with an authority and some keys, all made by the command.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

export const root = resolve(dirname(fileURLToPath(import.meta.url)), "../..");
export const program = resolve(root, process.env.CPABE_BUILD ?? "build", "cpabe");
export const publicKey = "office/public.json";
export const chunk = 65536;

const scratch = mkdtempSync(join(tmpdir(), "cpabe-web-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));
process.chdir(scratch);
process.env.XDG_STATE_HOME = join(scratch, "state");
process.env.XDG_CONFIG_HOME = join(scratch, "config");

/** Gives its standard output. The last argument may be an object with `input` and `expect`. */
export function cpabe(...given) {
  const { input = "", expect = 0 } = typeof given.at(-1) === "object" ? given.pop() : {};
  const result = spawnSync(program, given, { input, maxBuffer: 2 ** 30 });
  assert.equal(result.status, expect, String(result.error ?? result.stderr));
  return result.stdout;
}

export function read(path) {
  return readFileSync(path);
}

export function write(path, data) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, data);
  return path;
}

export function issue(name, ...rest) {
  cpabe("keygen", "-a", "office", "-n", name, "-o", `${name}.key`, ...rest);
  return `${name}.key`;
}

export function seal(path, policy, data, ...options) {
  return write(path, cpabe("encrypt", "-P", publicKey, "-p", policy, ...options, { input: data }));
}

export function opened(data, ...options) {
  return cpabe("decrypt", "-k", "ana.key", ...options, { input: data });
}

export function flipped(data, at) {
  const copy = Buffer.from(data);
  copy[at < 0 ? copy.length + at : at] ^= 1;
  return copy;
}

/** `files` maps paths to contents. What is below legal/ is for that department alone. */
export function makeVault(name, files, ...options) {
  const rule = (path, policy) =>
    `[[rule]]\npath = "${path}"\npolicy = "${policy}"\noptional = true\n`;
  const rules = rule("/legal/", "staff and dept = legal") + rule("*", "staff");
  write(`${name}-source/.cpabe.toml`, `public_key = "../${publicKey}"\n${rules}`);
  for (const [path, data] of Object.entries(files)) write(`${name}-source/${path}`, data);
  cpabe("vault", "put", `${name}-source`, name, ...options);
  return name;
}

export function objectOf(vault, path) {
  const name = cpabe("vault", "ls", vault, path, "-k", "ana.key", "--objects");
  return join(vault, String(name).trim());
}

cpabe("setup", "office");
issue("ana", "staff", "dept = legal", "level = 4");
issue("bo", "staff", "dept = sales", "level = 2");
cpabe("keygen", "-a", "office", "--signing", "-n", "ana", "-o", "ana.sign", "publisher");
