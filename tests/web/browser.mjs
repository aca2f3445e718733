// Drives the page from disk in a real browser, as a reader would.
import assert from "node:assert/strict";
import { mkdirSync, readdirSync, rmSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import puppeteer from "puppeteer-core";
import { read, root } from "./office.mjs";

export const address = pathToFileURL(join(root, "build/web/cpabe.html")).href;
const downloads = resolve("downloads");

export function launch(name) {
  mkdirSync(downloads, { recursive: true });
  if (name === "Chromium") {
    return puppeteer.launch({
      executablePath: "/usr/bin/chromium",
      args: process.getuid() === 0 ? ["--no-sandbox"] : [],
      pipe: true,
      downloadBehavior: { policy: "allow", downloadPath: downloads },
    });
  }
  return puppeteer.launch({
    browser: "firefox",
    executablePath: "/usr/bin/firefox-esr",
    extraPrefsFirefox: {
      "browser.download.folderList": 2,
      "browser.download.dir": downloads,
      "browser.download.alwaysOpenPanel": false,
    },
  });
}

export class Reader {
  /** Whatever the page has asked for, and each error that it has not caught. */
  requests = [];
  errors = [];

  /** `before` runs in the page, ahead of its own script. */
  static async visit(browser, before) {
    const reader = new Reader();
    const page = await browser.newPage();
    reader.page = page;
    page.setDefaultTimeout(120_000);
    page.on("request", (request) => reader.requests.push(request.url()));
    page.on("pageerror", (error) => reader.errors.push(error.message));
    if (before) await page.evaluateOnNewDocument(before);
    await page.goto(address);
    await page.waitForSelector("body[data-ready]");
    return reader;
  }

  /** Every visit ends by showing that nothing has left the page, and that nothing stays. */
  async leave() {
    const stored = await this.page.evaluate(async () => [
      ...Object.keys(localStorage),
      ...Object.keys(sessionStorage),
      ...(await indexedDB.databases()),
      ...((await window.caches?.keys().catch(() => [])) ?? []),
      ...document.cookie,
    ]);
    const outside = this.requests.filter((url) => url !== address && !/^(blob|data):/.test(url));
    await this.page.close();
    assert.deepEqual([stored, outside, this.errors], [[], [], []]);
  }

  async choose(input, ...paths) {
    await (await this.page.$(input)).uploadFile(...paths.map((path) => resolve(path)));
  }

  async chooseFolder(path) {
    const version = await this.page.browser().version();
    if (!version.startsWith("firefox")) return this.choose("#a-folder", path);
    // Its driver cannot choose a directory, so this makes the list that its dialog would.
    const files = readdirSync(path, { recursive: true })
      .map((name) => join(path, name))
      .filter((name) => statSync(name).isFile())
      .map((name) => [name, read(name).toString("base64")]);
    const give = (input, each) => {
      const made = each.map(([value, data]) => {
        const file = new File([Uint8Array.from(atob(data), (byte) => byte.charCodeAt(0))], value);
        return Object.defineProperty(file, "webkitRelativePath", { value });
      });
      Object.defineProperty(input, "files", { value: made }).dispatchEvent(new Event("change"));
    };
    await this.page.$eval("#a-folder", give, files);
  }

  add(...paths) {
    return this.choose("#any-files", ...paths);
  }

  async click(selector) {
    await (await this.page.waitForSelector(selector, { visible: true })).click();
  }

  async type(selector, text) {
    await (await this.page.waitForSelector(selector, { visible: true })).type(text);
  }

  async replaceText(selector, text) {
    await this.page.$eval(
      selector,
      (field, value) => {
        field.value = value;
        field.dispatchEvent(new Event("input"));
      },
      text,
    );
  }

  async textOf(selector) {
    const element = await this.page.waitForSelector(selector);
    return element.evaluate((found) => found.value || found.textContent);
  }

  async waitForText(selector, text) {
    await this.page.waitForFunction(
      (place, wanted) => document.querySelector(place)?.textContent.includes(wanted),
      { polling: "mutation" },
      selector,
      text,
    );
  }

  async count(selector) {
    return (await this.page.$$(selector)).length;
  }

  /** Presses a control, and gives the name and the contents of what the browser then saves. */
  async save(selector) {
    await this.click(selector);
    for (let waited = 0; waited < 60_000; waited += 20) {
      // Each browser writes aside first, and Firefox holds the name with an empty file.
      const name = readdirSync(downloads).find((one) => !/^\.|\.(crdownload|part)$/.test(one));
      const contents = name && read(join(downloads, name));
      if (contents?.length > 0) {
        rmSync(join(downloads, name));
        return { name, contents };
      }
      await sleep(20);
    }
    assert.fail("nothing was saved");
  }
}
