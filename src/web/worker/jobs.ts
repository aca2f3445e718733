// Each job of the page, over the JavaScript package.
import { Decryptor, Encryptor } from "../../api/javascript/src/ciphers.js";
import { Host } from "../../api/javascript/src/host.js";
import { inspect, readPolicy, withKeys } from "../../api/javascript/src/keys.js";
import { Frame } from "../../api/javascript/src/module.js";
import type { Bytes, Jobs, Link } from "../protocol.js";
import { keyOf, lastMade, onWarning, optionsFor } from "./keys.js";
import { listVault, saveFromVault } from "./vaults.js";

const decryptorFor = lastMade<Decryptor>();

function bytesFrom(name: string, values: (frame: Frame) => number[]): Bytes {
  return Frame.run(new Host(), (frame) => {
    const output = frame.buffer();
    frame.call(name, ...values(frame), output.pointer);
    return output.bytes();
  });
}

// Not by Blob.stream(), whose pieces are small in some browsers and run far ahead in others.
function reading(file: Blob): { source: ReadableStream<Uint8Array>; done(): number } {
  let position = 0;
  const source = new ReadableStream<Uint8Array>({
    async pull(controller) {
      const piece = await file.slice(position, position + (4 << 20)).arrayBuffer();
      if (piece.byteLength === 0 && position < file.size)
        throw new DOMException("it has changed while it was read", "NotReadableError");
      position += piece.byteLength;
      controller.enqueue(new Uint8Array(piece));
      if (position >= file.size) controller.close();
    },
  });
  return { source, done: () => position / Math.max(file.size, 1) };
}

function pass(output: ReadableStream<Bytes>, link: Link, done: () => number): Promise<void> {
  return output.pipeTo(new WritableStream({ write: (bytes) => link.write(bytes, done()) }));
}

export const jobs: {
  [Name in keyof Jobs]: (
    given: Parameters<Jobs[Name]>[0],
    link: Link,
  ) => Promise<ReturnType<Jobs[Name]>>;
} = {
  async start() {},

  async identify(file) {
    const start = new Uint8Array(await file.slice(0, 1 << 20).arrayBuffer());
    if (String.fromCharCode(...start.subarray(0, 4)) === "PK\x03\x04") return "zip";
    return new TextDecoder().decode(bytesFrom("js_identify", (frame) => frame.bytes(start)));
  },

  inspect,

  unlock: (key) => withKeys([keyOf(key)], () => {}),

  async decrypt({ reader, file, context }, link) {
    const decryptor = decryptorFor(
      reader,
      0,
      () => new Decryptor(reader.keys.map(keyOf), optionsFor(reader)),
    );
    const { source, done } = reading(file);
    const { contents, signer } = await decryptor.openStream(source, { context });
    await pass(contents, link, done);
    return signer;
  },

  async readPolicy({ policy, publicKeys }) {
    const keys = publicKeys.length > 0 ? publicKeys.map(keyOf) : undefined;
    return (await readPolicy(policy, keys, { onWarning })) as ReturnType<Jobs["readPolicy"]>;
  },

  async encrypt({ policy, publicKeys, file, armor }, link) {
    const encryptor = new Encryptor(publicKeys.map(keyOf), policy, { armor, onWarning });
    const { source, done } = reading(file);
    await pass(await encryptor.encryptStream(source).finally(() => encryptor.close()), link, done);
  },

  listVault,

  saveFromVault,

  request: async (newPassphrase) =>
    bytesFrom("js_request", (frame) => [frame.options({ newPassphrase })]),

  unseal: async ({ sealed, request }) =>
    bytesFrom("js_unseal", (frame) => [
      ...frame.bytes(sealed),
      ...frame.bytes(request.bytes),
      frame.options({ passphrase: request.passphrase }),
    ]),
};
