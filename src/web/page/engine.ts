// The page's side of the worker. Jobs run one at a time, in the order in which they were asked for.
import { type Bytes, type Failure, type FromWorker, failure, type Jobs } from "../protocol.js";

export interface Extras {
  signal?: AbortSignal;
  take?(bytes: Bytes, done: number): unknown;
  fileInFolder?(name: string): Promise<Blob | undefined>;
  onWarning?(message: string): void;
}

export class JobFailed extends Error {
  readonly failure: Failure;

  constructor(cause: Failure) {
    super(cause.message);
    this.failure = cause;
  }
}

const script = URL.createObjectURL(
  new Blob([document.getElementById("worker")?.textContent ?? ""], { type: "text/javascript" }),
);
let worker: Worker | undefined;
let turn: Promise<unknown> = Promise.resolve();

function stopWorker(): void {
  worker?.terminate();
  worker = undefined;
}

function inWorker(job: string, given: unknown, extras: Extras): Promise<unknown> {
  const { signal } = extras;
  const { port1: ours, port2: theirs } = new MessageChannel();
  const ended = new AbortController();
  return new Promise((resolve, reject) => {
    const abandon = (error: unknown) => {
      if (ended.signal.aborted) return;
      stopWorker();
      reject(error);
    };
    signal?.throwIfAborted();
    signal?.addEventListener("abort", () => abandon(signal.reason), { signal: ended.signal });
    const answer = async (message: FromWorker) => {
      if ("bytes" in message)
        return ours.postMessage(void (await extras.take?.(message.bytes, message.done)));
      if ("wanted" in message) return ours.postMessage(await extras.fileInFolder?.(message.wanted));
      if ("failure" in message) {
        const error = new JobFailed(message.failure);
        return message.failure.reason === "unexpected" ? abandon(error) : reject(error);
      }
      for (const warning of message.warnings) extras.onWarning?.(warning);
      resolve(message.result);
    };
    ours.onmessage = ({ data }) => answer(data).catch(abandon);
    worker ??= new Worker(script);
    worker.onerror = (event) => abandon(new JobFailed(failure("old_browser", event.message ?? "")));
    worker.postMessage({ job, given }, [theirs]);
  }).finally(() => {
    ended.abort();
    ours.close();
  });
}

export function run<Name extends keyof Jobs>(
  job: Name,
  given: Parameters<Jobs[Name]>[0],
  extras: Extras = {},
): Promise<ReturnType<Jobs[Name]>> {
  const result = turn.then(() => inWorker(job, given, extras));
  turn = result.catch(() => {});
  return result as Promise<ReturnType<Jobs[Name]>>;
}

/** Drops the worker, with every key that it has unlocked, once the jobs so far are over. */
export function forgetKeys(): void {
  turn = turn.then(stopWorker);
}
