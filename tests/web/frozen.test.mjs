// The frozen samples of each format version, as far as the package has their curves and options.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { join } from "node:path";
import { test } from "node:test";
import { parseArgs } from "node:util";
import { Decryptor, Key } from "../../build/web/package/node.js";
import { read, root } from "./office.mjs";

const options = {
  key: { type: "string", short: "k", multiple: true },
  trust: { type: "string", short: "P" },
  stdout: { type: "boolean", short: "c" },
  "passphrase-file": { type: "string" },
  "signed-by": { type: "string" },
  signer: { type: "string" },
  context: { type: "string" },
  "allow-revoked-signer": { type: "boolean" },
};
const onlyInTheCommand = /--(offset|salvage|share|json|records)|-k home|bn254|cp-80|mnt-80|type-a/;

async function replay(command, folder) {
  const words = command.match(/'[^']*'|\S+/g).map((word) => word.replaceAll("'", ""));
  const { values, positionals } = parseArgs({
    args: words.slice(2),
    options,
    allowPositionals: true,
  });
  const file = (name) => name && read(join(folder, name));
  const passphrase = file(values["passphrase-file"])?.toString().trim();
  const decryptor = new Decryptor(
    values.key.map((name) => new Key(file(name), { passphrase })),
    {
      trust: file(values.trust),
      signedBy: values["signed-by"],
      signer: values.signer,
      allowRevokedSigner: values["allow-revoked-signer"],
      onWarning() {},
    },
  );
  const contents = await decryptor.decrypt(file(positionals[0]), { context: values.context });
  return createHash("sha256").update(contents).digest("hex");
}

for (const [version, atLeast] of [
  ["1", 200],
  ["2", 60],
  ["3", 30],
]) {
  test(`version ${version}`, async () => {
    const folder = join(root, "tests/frozen", version);
    const cases = String(read(join(folder, "cases.jsonl")))
      .trim()
      .split("\n")
      .map(JSON.parse)
      .filter(({ command }) => /^cpabe decrypt -k/.test(command))
      .filter(({ command }) => !onlyInTheCommand.test(command));
    assert.ok(cases.length >= atLeast, `only ${cases.length} cases`);
    for (const { command, exit, sha256 } of cases) {
      const outcome = await replay(command, folder).catch((error) => error.code ?? error);
      assert.equal(outcome, exit === 0 ? sha256 : exit, command);
    }
  });
}

test("a curve that the package lacks is named", async () => {
  const file = (name) => read(join(root, "tests/frozen/1/waters/bn254", name));
  await assert.rejects(new Decryptor(file("ana.key")).decrypt(file("simple.cpabe")), /bn254/);
});
