// The JavaScript package beside mcl-wasm and age-encryption, and the page in Chromium.
import { execFileSync } from "node:child_process";
import { randomBytes, randomInt } from "node:crypto";
import * as age from "age-encryption";
import mcl from "mcl-wasm";
import { Decryptor, Encryptor } from "../../build/web/package/node.js";
import engine from "../../build-web/tests/pairing_for_node.js";
import { launch, Reader } from "../web/browser.mjs";
import { cpabe, makeVault, publicKey, read, seal } from "../web/office.mjs";

const policy = "dept = legal and level >= 3";

/** The least milliseconds of each, taking turns. */
async function race(rounds, ...jobs) {
  const least = jobs.map(() => Number.POSITIVE_INFINITY);
  for (let round = 0; round < rounds; ++round) {
    for (const [index, job] of jobs.entries()) {
      const start = performance.now();
      await job();
      least[index] = Math.min(least[index], performance.now() - start);
    }
  }
  return least;
}

function report(line, target, holds) {
  console.log(`${line}\n  target: ${target}: ${holds ? "met" : "MISSED"}`);
}

async function pairing() {
  const { _pair: pair } = await engine();
  await mcl.init(mcl.BLS12_381);
  const [p, q] = [mcl.hashAndMapToG1("p"), mcl.hashAndMapToG2("q")];
  const [ours, theirs] = await race(400, pair, () => mcl.pairing(p, q));
  const line = `A pairing: ${ours.toFixed(2)} ms; mcl-wasm ${theirs.toFixed(2)} ms`;
  report(`${line}; ${(ours / theirs).toFixed(2)} of its time`, "0.6", ours <= 0.6 * theirs);
}

function inPieces(data, size) {
  let at = 0;
  return new ReadableStream({
    pull(controller) {
      controller.enqueue(data.subarray(at, at + size));
      at += size;
      if (at >= data.length) controller.close();
    },
  });
}

async function streams() {
  const identity = await age.generateIdentity();
  const [theirWriter, theirReader] = [new age.Encrypter(), new age.Decrypter()];
  theirWriter.addRecipient(await age.identityToRecipient(identity));
  theirReader.addIdentity(identity);
  const [writer, reader] = [new Encryptor(read(publicKey), policy), new Decryptor(read("ana.key"))];
  const drain = async (stream) => (await stream).pipeTo(new WritableStream());
  const data = randomBytes(32 << 20);
  const [ourFile, theirFile] = [await writer.encrypt(data), await theirWriter.encrypt(data)];
  for (const piece of [1 << 12, 1 << 16, 1 << 20]) {
    const times = await race(
      3,
      () => drain(writer.encryptStream(inPieces(data, piece))),
      () => drain(theirWriter.encrypt(inPieces(data, piece))),
      () => drain(reader.decryptStream(inPieces(ourFile, piece))),
      () => drain(theirReader.decrypt(inPieces(theirFile, piece))),
    );
    for (const [index, name] of ["Encrypting", "Decrypting"].entries()) {
      const [ours, theirs] = times.slice(2 * index).map((ms) => Math.round(data.length / ms / 1e3));
      const line = `${name} in pieces of ${piece}: ${ours} MB/s; age-encryption ${theirs} MB/s`;
      report(line, "twice as fast", ours >= 2 * theirs);
    }
  }
  const small = await writer.encrypt(data.subarray(0, 1000));
  const [sealing, opening] = await race(
    50,
    () => writer.encrypt(data.subarray(0, 1000)),
    () => reader.decrypt(small),
  );
  console.log(`1 KB: encrypt ${sealing.toFixed(1)} ms, decrypt ${opening.toFixed(1)} ms`);
}

/** In a new page each time: from loading to ready, and from choosing a file to its result. */
async function inThePage(browser, rounds, path, result) {
  const least = { ready: Number.POSITIVE_INFINITY, opened: Number.POSITIVE_INFINITY };
  for (let round = 0; round < rounds; ++round) {
    const reader = await Reader.visit(browser);
    await reader.add("ana.key");
    await reader.page.waitForSelector("#keys .task:empty");
    await reader.page.evaluate((selector) => {
      let start;
      addEventListener("change", () => (start ??= performance.now()), true);
      new MutationObserver(() => {
        if (document.querySelector(selector)) window.taken ??= performance.now() - start;
      }).observe(document.body, { subtree: true, childList: true });
    }, result);
    await (path.includes(".") ? reader.add(path) : reader.chooseFolder(path));
    await reader.page.waitForSelector(result);
    const [ready, opened] = await reader.page.evaluate(() => [document.body.dataset.ready, taken]);
    least.ready = Math.min(least.ready, ready);
    least.opened = Math.round(Math.min(least.opened, opened));
    await reader.leave();
  }
  return least;
}

async function page() {
  const revoked = new Set();
  while (revoked.size < 100) revoked.add(`--serial=${randomInt(10, 3000)}`);
  cpabe("revoke", "-a", "office", "--allow-unissued", ...revoked);
  const browser = await launch("Chromium");
  const file = seal("small.cpabe", policy, randomBytes(1000));
  const { ready, opened } = await inThePage(browser, 7, file, "#files a[href]");
  report(`The page is ready in ${ready} ms`, "under 1 s", ready < 1000);
  report(`It opens 1 KB, with 100 revoked, in ${opened} ms`, "under 50 ms", opened < 50);
  const name = (i) => `site-${Math.floor(i / 1e4)}/week-${Math.floor(i / 100) % 100}/${i}.csv`;
  const files = Array.from({ length: 100_000 }, (_, i) => [name(i), String(i)]);
  makeVault("shared", Object.fromEntries(files));
  execFileSync("zip", ["-qr0", "shared.zip", "shared"]);
  execFileSync("sync");
  for (const path of ["shared", "shared.zip"]) {
    const { opened: listed } = await inThePage(browser, 2, path, "#files table");
    report(`It lists 100,000 files from ${path} in ${listed} ms`, "under 2 s", listed < 2000);
  }
  await browser.close();
}

const all = { pairing, streams, page };
for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(all))
  await all[name]();
