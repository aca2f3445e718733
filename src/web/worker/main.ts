// Runs the page's jobs, each of which comes with a port of its own.
import { CpabeError, details } from "../../api/javascript/src/errors.js";
import { load } from "../../api/javascript/src/module.js";
import { type Failure, type FromWorker, failure, type Jobs, type Link } from "../protocol.js";
import { jobs } from "./jobs.js";
import { warnings } from "./keys.js";

function failureFrom(error: unknown): Failure {
  if (error instanceof CpabeError) {
    const { reason, cause } = details.get(error) ?? { reason: error.reason, cause: error.message };
    return { reason, code: error.code, cause, message: error.message };
  }
  if (error instanceof WebAssembly.CompileError) return failure("old_browser", error.message);
  const isUnreadable = error instanceof DOMException || error instanceof TypeError;
  return failure(
    isUnreadable ? "unreadable" : "unexpected",
    error instanceof Error ? error.message : String(error),
  );
}

addEventListener("message", async (event: MessageEvent<{ job: keyof Jobs; given: never }>) => {
  const port = event.ports[0] as MessagePort;
  const ask = <Answer>(message: FromWorker, transfer: Transferable[] = []) =>
    new Promise<Answer>((resolve) => {
      port.onmessage = (answer) => resolve(answer.data);
      port.postMessage(message, transfer);
    });
  // The next piece is made while the page takes this one.
  let taken: Promise<unknown> = Promise.resolve();
  const link: Link = {
    async write(bytes, done) {
      await taken;
      taken = ask({ bytes, done }, [bytes.buffer]);
    },
    async fileInFolder(wanted) {
      await taken;
      return ask({ wanted });
    },
  };
  let outcome: FromWorker;
  try {
    await load();
    warnings.length = 0;
    outcome = { result: await jobs[event.data.job](event.data.given, link), warnings };
  } catch (error) {
    outcome = { failure: failureFrom(error) };
  }
  await taken;
  port.postMessage(outcome);
});
