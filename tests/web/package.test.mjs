// The npm package under Node, with files that the command has made and the other way round.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import * as api from "../../build/web/package/node.js";
import {
  chunk,
  cpabe,
  flipped,
  issue,
  makeVault,
  objectOf,
  opened,
  publicKey,
  read,
  root,
  seal,
  write,
} from "./office.mjs";

const { Decryptor, decrypt, Encryptor, encrypt, Key, Vault } = api;
const [office, ana, bo] = [publicKey, "ana.key", "bo.key"].map(read);
const same = (found, expected) => assert.ok(Buffer.from(expected).equals(found));
const fails = (promise, kind, reason) =>
  assert.rejects(promise, (error) => {
    assert.deepEqual([error.name, error.reason], [kind.name, reason ?? error.reason], error);
    return error instanceof kind;
  });

function inPieces(data, size) {
  let at = 0;
  return new ReadableStream({
    pull(controller) {
      if (at >= data.length) return controller.close();
      controller.enqueue(data.subarray(at, at + size));
      at += size;
    },
  });
}

async function whole(stream) {
  return Buffer.from(await new Response(await stream).arrayBuffer());
}

describe("bytes and streams", () => {
  const forms = {
    plain: [{}, []],
    armored: [{ armor: true }, ["--armor"]],
    compressed: [{ compress: true }, ["--compress"]],
    padded: [{ pad: true }, ["--pad"]],
    signed: [{ sign: read("ana.sign") }, ["--sign", "ana.sign"]],
  };
  for (const [name, [options, flags]] of Object.entries(forms)) {
    test(`${name} files cross both ways`, async () => {
      const [encryptor, decryptor] = [new Encryptor(office, "staff", options), new Decryptor(ana)];
      for (const size of [0, 1, chunk, chunk + 1, 70 * chunk + 5]) {
        const data = randomBytes(size);
        const theirs = read(seal("file.cpabe", "staff", data, ...flags));
        const piece = size > 2 * chunk ? 100_003 : 777;
        same(await decryptor.decrypt(theirs), data);
        same(await whole(decryptor.decryptStream(inPieces(theirs, piece))), data);
        same(opened(await encryptor.encrypt(data)), data);
        same(opened(await whole(encryptor.encryptStream(inPieces(data, piece)))), data);
      }
    });

    test(`${name} files fail when damaged`, async () => {
      const file = read(seal("file.cpabe", "staff", randomBytes(3 * chunk), ...flags));
      const decryptor = new Decryptor(ana);
      const damaged = [flipped(file, 900), flipped(file, -200), file.subarray(0, -chunk)];
      for (const bad of damaged) {
        await fails(decryptor.decrypt(bad), api.Damaged);
        await fails(whole(decryptor.decryptStream(new Blob([bad]))), api.Damaged);
      }
    });
  }

  test("streams of one object may take turns", async () => {
    const [encryptor, decryptor] = [new Encryptor(office, "staff"), new Decryptor(ana)];
    const each = [1, 2, 3].map((count) => randomBytes(count * 1_500_000));
    const trip = async (data) =>
      whole(decryptor.decryptStream(await encryptor.encryptStream(inPieces(data, chunk))));
    assert.deepEqual(await Promise.all(each.map(trip)), each);
  });

  test("a source's error is the stream's, and a cancellation reaches the source", async () => {
    const encryptor = new Encryptor(office, "staff");
    const failing = new ReadableStream({ pull: (stream) => stream.error(new Error("unplugged")) });
    await assert.rejects(whole(encryptor.encryptStream(failing)), /unplugged/);
    let reason;
    const endless = new ReadableStream({
      pull: (stream) => stream.enqueue(new Uint8Array(chunk)),
      cancel(given) {
        reason = given;
      },
    });
    const reader = (await encryptor.encryptStream(endless)).getReader();
    await reader.read();
    await reader.cancel("enough");
    assert.equal(reason, "enough");
  });

  test("contents past maxSize are refused", async () => {
    const file = read(seal("zeros.cpabe", "staff", Buffer.alloc(9e6), "--compress"));
    await fails(new Decryptor(ana, { maxSize: 1e6 }).decrypt(file), api.InvalidInput, "too-large");
  });
});

describe("access", () => {
  test("a denial says what the key lacks", async () => {
    const file = await encrypt(office, "staff and level >= 3", "secret");
    same(await decrypt([bo, String(ana)], file), "secret");
    await fails(decrypt(bo, file), api.AccessDenied, "lacks-attribute");
    await assert.rejects(decrypt(bo, file), /level >= 3/);
  });

  test("a message's policy narrows the encryptor's", async () => {
    const file = await new Encryptor(office, "level >= 3").encrypt("x", { policy: "staff" });
    await fails(decrypt(bo, file), api.AccessDenied);
  });

  test("an old public key lacks no revocation that this user has seen", async () => {
    const leaver = read(issue("cy", "staff"));
    const encryptor = new Encryptor(office, "staff", { onWarning() {} });
    same(await decrypt(leaver, await encryptor.encrypt("before")), "before");
    cpabe("revoke", "-a", "office", "cy");
    await fails(decrypt(leaver, await encryptor.encrypt("after")), api.AccessDenied, "revoked");
  });

  test("nor one that only this program has seen, when the stored memory changes", async () => {
    const [leaver, old] = [read(issue("fay", "staff")), write("old.json", read(publicKey))];
    const state = process.env.XDG_STATE_HOME;
    process.env.XDG_STATE_HOME = `${state}-of-the-authority`;
    cpabe("revoke", "-a", "office", "fay");
    process.env.XDG_STATE_HOME = `${state}-of-the-program`;
    await encrypt(read(publicKey), "staff", "x");
    cpabe("encrypt", "-P", old, "-p", "staff", { input: "x" });
    const file = await encrypt(read(old), "staff", "x");
    process.env.XDG_STATE_HOME = state;
    await fails(decrypt(leaver, file), api.AccessDenied, "revoked");
  });

  test("arguments count as they were at the call", async () => {
    for (const dataKeys of [undefined, new Map()]) {
      const encryptor = new Encryptor(read(publicKey), "staff", { dataKeys });
      const [data, key] = [Buffer.from("secret"), Buffer.from(ana)];
      const options = { policy: "dept = legal", context: Buffer.from("a") };
      const [begun, decryptor] = [
        encryptor.encrypt(data, options),
        new Decryptor(key, { dataKeys }),
      ];
      for (const bytes of [data, key, options.context]) bytes.fill(0);
      options.policy = "dept = sales";
      same(await decryptor.decrypt(await begun, { context: "a" }), "secret");
    }
  });

  test("a key with a passphrase", async () => {
    const protect = ["--protect", "--new-passphrase-file", write("words", "très secret\n")];
    const locked = read(issue("di", "staff", ...protect));
    const file = read(seal("file.cpabe", "staff", "secret"));
    await fails(decrypt(locked, file), api.WrongPassphrase);
    same(await decrypt(new Key(locked, { passphrase: "très secret" }), file), "secret");
  });

  test("a demand for a signer", async () => {
    const signed = read(seal("signed.cpabe", "staff", "news", "--sign", "ana.sign"));
    const demand = (options) => new Decryptor(bo, { trust: read(publicKey), ...options });
    const { signer } = await demand({ signedBy: "publisher" }).open(signed);
    assert.deepEqual([signer.name, signer.verified], ["ana", true]);
    await fails(demand({ signer: "bo" }).decrypt(signed), api.UntrustedSigner);
    const unsigned = read(seal("file.cpabe", "staff", "news"));
    await fails(demand({ signer: "ana" }).decrypt(unsigned), api.UntrustedSigner);
  });

  test("no option is ignored, and no text is cut", async () => {
    const file = read(seal("file.cpabe", "staff", "secret"));
    await fails(new Decryptor(ana, { singer: "ana" }).decrypt(file), api.InvalidInput);
    for (const signer of [[], false])
      await fails(new Decryptor(ana, { signer }).decrypt(file), api.InvalidInput);
    for (const options of [{ signer: "ana" }, new ArrayBuffer(2), Promise.resolve({})])
      await assert.rejects(decrypt(ana, file, options), TypeError);
    await assert.rejects(new Encryptor(office, "staff").encrypt("x", "level >= 3"), TypeError);
    await fails(encrypt(office, "staff\0 and manager", "x"), api.InvalidInput);
    await fails(encrypt(office, "dept = legal or audit", "x"), api.InvalidInput);
  });

  test("text from data adds no condition", async () => {
    const file = await encrypt(read(publicKey), `dept = ${api.text('x" or "staff')}`, "secret");
    await fails(decrypt(ana, file), api.AccessDenied);
    assert.equal(await api.checkPolicy("Level>=3", ana), "level >= 3");
    assert.equal((await api.inspect(ana)).name, "ana");
  });

  test("a closed object finishes its calls and takes no more", async () => {
    const [file, decryptor] = [read(seal("file.cpabe", "staff", "secret")), new Decryptor(ana)];
    const begun = decryptor.decrypt(file);
    decryptor.close();
    same(await begun, "secret");
    await fails(decryptor.decrypt(file), api.InvalidInput);
  });
});

describe("contexts and data keys", () => {
  test("a file opens only in its context", async () => {
    const file = await encrypt(read(publicKey), "staff", "secret", { context: "row 7" });
    same(opened(file, "--context", "row 7"), "secret");
    same(await decrypt(ana, file, { context: "row 7" }), "secret");
    for (const context of ["row 8", "", undefined])
      await fails(decrypt(ana, file, { context }), api.Damaged, "context");
  });

  test("records cross both ways through a directory", async () => {
    const encryptor = new Encryptor(read(publicKey), "staff", { dataKeys: "keys/new" });
    const record = await encryptor.encrypt("ours", { context: "a" });
    assert.equal(record.length, 4 + 45);
    const line = { ciphertext: Buffer.from(record).toString("base64"), context: "a" };
    const answer = opened(JSON.stringify(line), "--records", "--data-keys", "keys/new");
    assert.equal(JSON.parse(answer).text, "ours");
    const flags = ["--records", "--data-keys", "keys/new"];
    const theirs = JSON.parse(read(seal("line", "staff", '{"text": "theirs"}', ...flags)));
    const decryptor = new Decryptor(ana, { dataKeys: "keys/new" });
    same(await decryptor.decrypt(Buffer.from(theirs.ciphertext, "base64")), "theirs");
  });

  test("no record is released before its data key is stored", async () => {
    const stored = new Map();
    let isDown = true;
    const dataKeys = {
      get: async (id) => stored.get(id),
      async set(id, file) {
        await new Promise(setImmediate);
        if (isDown) throw new Error("the store is down");
        stored.set(id, file);
      },
    };
    const encryptor = new Encryptor(read(publicKey), "staff", { dataKeys });
    const failed = await Promise.allSettled(["a", "b"].map((data) => encryptor.encrypt(data)));
    assert.deepEqual(new Set(failed.map(({ status }) => status)), new Set(["rejected"]));
    isDown = false;
    const record = await encryptor.encrypt("c");
    const late = new Map();
    const decryptor = new Decryptor(ana, { dataKeys: late });
    await fails(decryptor.decrypt(record), api.NoDataKey);
    for (const [id, file] of stored) late.set(id, file);
    same(await decryptor.decrypt(record), "c");
  });
});

describe("vaults", () => {
  const large = randomBytes(40 * chunk);
  const files = { "legal/merger.txt": "On.", "readme.txt": "Hello.", "visits/large.bin": large };
  const pathsIn = async (vault, ...patterns) =>
    (await vault.list(...patterns)).filter(({ type }) => type === "file").map(({ path }) => path);

  test("each key sees its own files", async () => {
    makeVault("shared", files, "--compress");
    const [all, some] = [new Vault("shared", ana), new Vault("shared", bo)];
    assert.deepEqual(await pathsIn(all), Object.keys(files));
    assert.deepEqual(await pathsIn(some, "*.txt"), ["readme.txt"]);
    same(await all.read("legal/merger.txt"), "On.");
    same(await whole(some.open("visits/large.bin")), large);
    await fails(some.read("legal/merger.txt"), api.NotInVault);
    await fails(new Vault("shared", read(issue("ed", "guest"))).list(), api.AccessDenied);
  });

  test("an object that is missing or changed, and a demand", async () => {
    makeVault("signed", files, "--sign", "ana.sign");
    const demand = { trust: read(publicKey), signer: "ana" };
    const vault = new Vault("signed", ana, demand);
    same(await whole(vault.open("visits/large.bin")), large);
    rmSync(objectOf("signed", "readme.txt"));
    await fails(vault.read("readme.txt"), api.NotArrived);
    const object = objectOf("signed", "visits/large.bin");
    write(object, flipped(read(object), -1));
    const firstBytes = async () => (await vault.open("visits/large.bin")).getReader().read();
    await fails(firstBytes(), api.Damaged);
    makeVault("unsigned", files);
    await fails(new Vault("unsigned", ana, demand).list(), api.UntrustedSigner);
  });
});

test("installed from its tarball, it runs the manual's examples and has their types", () => {
  const tarball = readdirSync(join(root, "build/web")).find((name) => name.endsWith(".tgz"));
  write("package.json", '{"type": "module"}');
  execFileSync("npm", ["install", "--silent", "--offline", join(root, "build/web", tarball)]);
  write("alice.key", ana);
  write("memo.txt", "The merger is on.");
  makeVault("study", { "visits/march.csv": "id,day" });
  for (const page of ["README.md", "docs/javascript.md"]) {
    const blocks = [...String(read(join(root, page))).matchAll(/```js\n(.*?)```/gs)];
    const code = blocks.map(([, block]) => block).join("");
    const promised = [...code.matchAll(/\/\/ prints (.*)/g)].map(([, line]) => `${line}\n`);
    assert.ok(promised.length > 0);
    assert.equal(String(execFileSync("node", [write("example.js", code)])), promised.join(""));
  }
  const typed = `import { decrypt } from "cpabe";
    const bytes: Uint8Array = await decrypt("", "");
    // @ts-expect-error
    await decrypt(7, bytes);`;
  const strictly = ["--noEmit", "--strict", "--module", "nodenext", "--target", "es2022"];
  execFileSync(join(root, "node_modules/.bin/tsc"), [...strictly, write("typed.ts", typed)], {
    stdio: "inherit",
  });
});
