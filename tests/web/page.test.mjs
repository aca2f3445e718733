// The page in Chromium and Firefox, with files that the command has made and the other way round.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { cpSync, rmSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { join, resolve } from "node:path";
import { after, before, describe, test } from "node:test";
import { pathToFileURL } from "node:url";
import { address, launch, Reader } from "./browser.mjs";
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

const ofAnotherRequest = join(root, "tests/frozen/2/home/cpabe/requests/1.json");
const saveLink = "#files a[download]";
const markup = "<img src=x onerror=alert(1)><b>bold";
const report = randomBytes(5 * chunk + 17);
const huge = randomBytes(101e6); // just past what the page holds where it can write to a file

seal("report.pdf.cpabe", "dept = legal and level >= 3", report);
seal("signed.txt.cpabe", "staff", "news", "--sign", "ana.sign");
seal("huge.bin.cpabe", "staff", huge);
issue("cy", "staff", "--protect", "--new-passphrase-file", write("words", "très secret\n"));
makeVault("shared", {
  "legal/merger.txt": "The merger is on.",
  "readme.txt": "Welcome.",
  "visits/März.csv": "id,day",
  "visits/scan.bin": report,
  [`visits/${markup}`]: "text",
});
execFileSync("zip", ["-qr", "shared.zip", "shared"]);

test("the page is under 3 MB", () => assert.ok(statSync(new URL(address)).size < 3e6));

for (const name of ["Chromium", "Firefox"]) {
  describe(name, () => {
    let browser;
    before(async () => {
      browser = await launch(name);
    });
    after(() => browser.close());
    const job = (title, work, beforeLoading) =>
      test(title, async () => {
        const reader = await Reader.visit(browser, beforeLoading);
        await work(reader, reader.page);
        await reader.leave();
      });

    job("a key and a file, in either order", async (reader) => {
      await reader.add("report.pdf.cpabe");
      await reader.waitForText("#files", "Waiting for your key");
      await reader.add("ana.key");
      assert.deepEqual(await reader.save(saveLink), { name: "report.pdf", contents: report });
      await reader.click("#keys button");
      await reader.waitForText("#files", "Waiting for your key");
      assert.equal(await reader.count(saveLink), 0);
    });

    job("dropped files", async (reader, page) => {
      const files = ["ana.key", "signed.txt.cpabe"].map((path) => [path, [...read(path)]]);
      await page.evaluate((each) => {
        const dataTransfer = new DataTransfer();
        for (const [path, bytes] of each)
          dataTransfer.items.add(new File([Uint8Array.from(bytes)], path));
        dispatchEvent(Object.assign(new Event("drop"), { dataTransfer }));
      }, files);
      assert.equal(String((await reader.save(saveLink)).contents), "news");
    });

    job("a denial says what the key lacks, and another key ends it", async (reader) => {
      await reader.add("bo.key", "report.pdf.cpabe");
      const denial = await reader.textOf("[data-reason=key_falls_short]");
      assert.match(denial, /dept = legal and level >= 3/);
      assert.doesNotMatch(denial, /--|cpabe /);
      await reader.add("ana.key");
      assert.deepEqual((await reader.save(saveLink)).contents, report);
    });

    job("a passphrase, and armor pasted from a reply", async (reader) => {
      const armor = String(read(seal("message", "staff", "Hello.", "--armor")));
      await reader.add("cy.key");
      await reader.type("#keys input", "wrong\n");
      await reader.textOf("[data-reason=passphrase_wrong]");
      await reader.type("#keys input", "très secret\n");
      await reader.click("#open summary");
      await reader.replaceText("#pasted", `You wrote:\r\n${armor.replace(/^/gm, "> ")}Regards`);
      await reader.click("[data-takes=pasted]");
      assert.equal(String((await reader.save(saveLink)).contents), "Hello.");
    });

    job("a key and a message, pasted from one wrapped and quoted mail", async (reader) => {
      const key = String(read("ana.key")).replace(/.{76}/g, "$&\n");
      const armor = read(seal("message", "staff", "Hello.", "--armor"));
      await reader.click("#open summary");
      await reader.replaceText("#pasted", `Hi,\n${key}${armor}-- IT desk`.replace(/^/gm, "> "));
      await reader.click("[data-takes=pasted]");
      assert.equal(String((await reader.save(saveLink)).contents), "Hello.");
    });

    job("a damaged file offers nothing to save", async (reader) => {
      const good = read("report.pdf.cpabe");
      const bad = [flipped(good, 900), flipped(good, -1), good.subarray(0, -chunk)];
      await reader.add("ana.key", ...bad.map((data, i) => write(`${i}.cpabe`, data)));
      for (const place of [1, 2, 3])
        assert.match(await reader.textOf(`#files li:nth-child(${place}) .problem`), /damaged/);
      assert.equal(await reader.count("a[href], #files button.primary"), 0);
    });

    job("another curve, and what is not encrypted, are named", async (reader) => {
      await reader.add(join(root, "tests/frozen/1/waters/bn254/ana.key"));
      assert.match(await reader.textOf("[data-reason=curve_unknown]"), /bn254/);
      await reader.add("ana.key", write("plain.txt", "Dear Ana, this is a letter."));
      await reader.waitForText("#files", "not an encrypted file");
    });

    job("a demand for a signer", async (reader) => {
      await reader.add("ana.key", "signed.txt.cpabe", "report.pdf.cpabe", publicKey);
      await reader.textOf("[data-reason=public_key_unasked]");
      await reader.click("#requires");
      await reader.add(publicKey);
      await reader.waitForText("#files", "Waiting for the signer's name");
      assert.equal(await reader.count(saveLink), 0);
      await reader.type("#signer-name", "ana");
      await reader.waitForText("#files", "Signed by ana");
      await reader.textOf("[data-reason=signature_missing]");
      await reader.add(join(root, "tests/frozen/2/corp/public.json"));
      await reader.textOf("[data-reason=public_key_unasked]");
      assert.equal(await reader.count("#trusted > li"), 1);
      await reader.replaceText("#signer-name", "bo");
      await reader.textOf("[data-reason=signer_unwanted]");
      assert.equal(await reader.count(saveLink), 0);
    });

    job("a context", async (reader) => {
      await reader.add("ana.key", seal("row.cpabe", "staff", "Paid.", "--context", "17"));
      await reader.type("#files input", "17\n");
      assert.equal(String((await reader.save(saveLink)).contents), "Paid.");
    });

    job("names, attributes, policies and contents stay text", async (reader, page) => {
      const key = write(`${markup}.key`, read(issue(name, `tag = "${markup}"`)));
      const files = [`tag = "${markup}"`, `tag = "${markup}2"`].map((policy, i) =>
        seal(`${markup}${i}.html.cpabe`, policy, markup),
      );
      await reader.add(key, ...files, "shared.zip");
      assert.ok((await reader.textOf("#files .problem")).includes(`${markup}2`));
      assert.ok((await reader.textOf("#keys")).includes(markup));
      await reader.add("bo.key");
      await reader.type("#files input[type=search]", "img");
      await reader.waitForText("#files table", markup);
      await reader.click("#encrypt-tab");
      await reader.replaceText("#policy", `staff or tag = "${markup}"`);
      await reader.waitForText("#reading", markup);
      assert.equal(await page.$$eval("img, b", (found) => found.length), 0);
    });

    job("a vault from a zip: browsing, searching, and a selection", async (reader) => {
      await reader.add("bo.key", "shared.zip");
      await reader.waitForText("#files", "opens 4 files");
      assert.doesNotMatch(await reader.textOf("#files"), /legal|merger/);
      await reader.click("#files td .link");
      const one = await reader.save('[aria-label="Save scan.bin"]');
      assert.deepEqual(one, { name: "scan.bin", contents: report });
      await reader.click('[aria-label="Select scan.bin"]');
      await reader.type("#files input[type=search]", "MARZ");
      await reader.click('[aria-label="Select visits/März.csv"]');
      const zip = await reader.save(".actions button.primary");
      const inZip = (path) => execFileSync("unzip", ["-p", write(zip.name, zip.contents), path]);
      assert.deepEqual([inZip("visits/scan.bin"), String(inZip("*.csv"))], [report, "id,day"]);
      await reader.click('[aria-label="Select visits/März.csv"]');
      assert.equal(await reader.count(".actions a"), 0);
    });

    job("a vault from a folder, with one object missing and one damaged", async (reader) => {
      cpSync("shared", name, { recursive: true });
      const [missing, damaged] = ["readme.txt", "visits/scan.bin"].map((at) => objectOf(name, at));
      rmSync(missing);
      write(damaged, flipped(read(damaged), -1));
      await reader.add("ana.key");
      await reader.chooseFolder(name);
      assert.equal(join(name, await reader.textOf("#files textarea")), missing);
      await reader.type("#files input[type=search]", "merger");
      const saved = await reader.save("td.save button");
      assert.equal(String(saved.contents), "The merger is on.");
      await reader.replaceText("#files input[type=search]", "scan");
      await reader.click("td.save button");
      assert.match(await reader.textOf(".actions .problem"), /damaged/);
      assert.equal(await reader.count(saveLink), 0);
    });

    job("encrypting, with the policy shown as it is read", async (reader) => {
      await reader.click("#encrypt-tab");
      await reader.choose("#a-public-key", publicKey);
      await reader.choose("#files-to-encrypt", write("plan.pdf", report));
      await reader.type("#policy", "dept = legal or audit");
      await reader.waitForText("#reading", "dept in (legal, audit)");
      assert.equal(await reader.count("#start-encrypting:disabled"), 1);
      await reader.replaceText("#policy", "staff and 2 of (manager, level>=3, dept=legal)");
      await reader.waitForText("#reading", "At least 2 of these:managerlevel >= 3");
      await reader.type("#message", "Hello.");
      await reader.click("#start-encrypting:enabled");
      const { name: saved, contents } = await reader.save("#plain-files a");
      assert.deepEqual([saved, opened(contents)], ["plan.pdf.cpabe", report]);
      cpabe("decrypt", "-k", "bo.key", { input: contents, expect: 3 });
      assert.equal(String(opened(await reader.textOf("#message-task textarea"))), "Hello.");
      await reader.type("#policy", " or x");
      assert.equal(await reader.count("#encrypt a"), 0);
    });

    test("a request, and on a later visit the key that comes back", async () => {
      const first = await Reader.visit(browser);
      await first.click("#ask-tab");
      await first.click("#make-request");
      write("request-secret.json", (await first.save("#making a")).contents);
      const request = await first.textOf("#request-text");
      const facts = JSON.parse(cpabe("inspect", "--json", request));
      assert.equal(await first.textOf("#check-code"), facts.check_code);
      await first.leave();
      const sealed = issue(`${name}-reader`, "staff", "--to", request);
      const later = await Reader.visit(browser);
      await later.add(sealed, ofAnotherRequest, "signed.txt.cpabe");
      await later.waitForText("#files", "Waiting for your key");
      await later.textOf("#ask:not([hidden]) [data-reason=request_unknown]");
      await later.add("request-secret.json");
      write("my.key", (await later.save("#unsealing a")).contents);
      assert.equal(String(cpabe("decrypt", "-k", "my.key", "-c", "signed.txt.cpabe")), "news");
      await later.leave();
    });

    job("work can be cancelled, and begun again", async (reader, page) => {
      await reader.add("ana.key");
      await page.evaluate(() => {
        const observer = new MutationObserver(() => {
          if (!(document.querySelector("#files progress")?.value > 0)) return;
          observer.disconnect();
          document.querySelector("#files .working button").click();
        });
        observer.observe(document.body, { subtree: true, attributes: true });
      });
      await reader.add("huge.bin.cpabe");
      await reader.waitForText("#files", "Cancelled");
      assert.equal(await reader.count(saveLink), 0);
      await reader.click("#files .task button");
      await reader.textOf("#files .ready");
    });

    // A browser with no screen cannot show the real dialog.
    const standInForTheDialog = () => {
      window.showSaveFilePicker = async () => {
        const pieces = [];
        const close = async () => {
          const digest = await crypto.subtle.digest("SHA-1", await new Blob(pieces).arrayBuffer());
          window.written = btoa(String.fromCharCode(...new Uint8Array(digest)));
        };
        const file = { write: async (bytes) => pieces.push(bytes), close, abort() {} };
        return { createWritable: async () => file };
      };
    };
    const streamToDisk = async (reader, page) => {
      const damaged = write("bad.cpabe", flipped(read("huge.bin.cpabe"), -1));
      await reader.add("ana.key", damaged, "huge.bin.cpabe");
      await reader.click("#files li:last-child button.primary");
      await reader.waitForText("#files", "Saved.");
      const digest = createHash("sha1").update(huge).digest("base64");
      assert.equal(await page.evaluate(() => window.written), digest);
      assert.equal(await reader.count("#files li:first-child :is(a, button.primary)"), 0);
    };
    job("a large file streams to disk, once it has verified", streamToDisk, standInForTheDialog);

    test("its security policy stops a connection, from the page and from a worker", async () => {
      const seen = [];
      const server = createServer((request, answer) => answer.end(void seen.push(request.url)));
      await once(server.listen(0, "127.0.0.1"), "listening");
      const connect = async (url) => {
        const code = `fetch("${url}/worker", {mode: "no-cors"}).finally(() => postMessage(0))`;
        const worker = new Worker(URL.createObjectURL(new Blob([code])));
        await new Promise((done) => worker.addEventListener("message", done));
        await fetch(`${url}/page`, { mode: "no-cors" }).catch(() => {});
      };
      const page = await browser.newPage();
      const control = pathToFileURL(resolve(write("control.html", "<title>x</title>"))).href;
      for (const [label, place] of Object.entries({ ours: address, control })) {
        await page.goto(place);
        await page.evaluate(connect, `http://127.0.0.1:${server.address().port}/${label}`);
      }
      await page.close();
      server.close().closeAllConnections();
      assert.deepEqual(seen, ["/control/worker", "/control/page"]);
    });

    job("by keyboard and screen reader, at a phone's width", async (reader, page) => {
      await page.setViewport({ width: 360, height: 740 });
      await page.evaluate(String(read(join(root, "node_modules/axe-core/axe.min.js"))));
      await reader.add("bo.key", "cy.key", "signed.txt.cpabe", "report.pdf.cpabe", "shared.zip");
      await reader.textOf("#files table");
      const schemes = name === "Chromium" ? ["light", "dark"] : [undefined];
      await page.focus("#open-tab");
      for (const tab of ["open", "encrypt", "ask"]) {
        assert.equal(await reader.count(`#${tab}:not([hidden])`), 1);
        for (const value of schemes) {
          if (value) await page.emulateMediaFeatures([{ name: "prefers-color-scheme", value }]);
          const faults = await page.evaluate(async () => [
            ...(await axe.run()).violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`),
            ...(document.documentElement.scrollWidth > innerWidth ? ["too wide"] : []),
          ]);
          assert.deepEqual(faults, []);
        }
        await page.keyboard.press("ArrowRight");
      }
    });
  });
}
