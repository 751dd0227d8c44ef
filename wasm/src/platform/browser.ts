import type { Platform, Port, PortListener, Reply, Request } from "../engine/protocol.ts";
import { HlorankError } from "../errors.ts";
import { fetchAsset, loadFailure, PATIENCE_MS } from "./fetch.ts";

/**
 * The address is kept apart from `new Worker`, so that bundlers copy the script as it is. A worker's script must be of
 * the page's origin, so one from elsewhere is imported by a blob. A sandboxed frame has no origin, and may start only a
 * classic worker.
 */
function startWorker(script: URL): { worker: Worker; blobUrl?: string } {
  if (script.origin === globalThis.origin) return { worker: new Worker(script, { type: "module" }) };
  const address = JSON.stringify(script.href);
  const isSandboxed = globalThis.origin === "null";
  const code = isSandboxed
    ? `import(${address}).catch(() => postMessage({ kind: "unloaded" }));`
    : `import ${address};`;
  const blobUrl = URL.createObjectURL(new Blob([code], { type: "text/javascript" }));
  return { worker: new Worker(blobUrl, { type: isSandboxed ? "classic" : "module" }), blobUrl };
}

/** A browser does not say why a worker failed to load, but fetching its script may. */
const whyUnloaded = (script: URL): Promise<unknown> =>
  fetchAsset(script.href).then(
    () => "its worker did not start: the content security policy's worker-src must allow it",
    (error: unknown) => error,
  );

/**
 * How many workers were given up before their script came. Such a download cannot be stopped, and Chromium makes the
 * next one of the same address wait 20 seconds for it.
 */
let abandoned = 0;

function connect({ onReply, onDeath }: PortListener, signal?: AbortSignal): Port {
  const script = new URL("./worker.js", import.meta.url);
  if (abandoned > 0) script.searchParams.set("attempt", String(abandoned + 1));
  const { worker, blobUrl } = startWorker(script);
  // A worker that ends fires no event, but it does give up its locks.
  const lock = `hlorank-worker-${Math.random()}`;
  /** What is sent before the worker listens. */
  let held: (Request | { kind: "lock"; name: string })[] | undefined = navigator.locks
    ? [{ kind: "lock", name: lock }]
    : [];
  const silent = loadFailure(script.href, `it had not come after ${PATIENCE_MS / 1000} seconds. Try again.`);
  const giveUp = (cause: unknown): void => {
    if (held) abandoned++;
    onDeath(cause);
  };
  const timer = setTimeout(() => giveUp(new HlorankError("engine-failure", silent)), PATIENCE_MS);
  const abandon = (): void => giveUp("it was stopped");
  signal?.addEventListener("abort", abandon);

  worker.onmessage = ({
    data,
  }: MessageEvent<Reply | { kind: "locked" } | { kind: "ready" } | { kind: "unloaded" }>) => {
    if (data.kind === "ready") {
      clearTimeout(timer);
      for (const message of held ?? []) worker.postMessage(message);
      held = undefined;
    } else if (data.kind === "locked") navigator.locks.request(lock, () => onDeath("its worker ended")).catch(() => {});
    else if (data.kind === "unloaded") void whyUnloaded(script).then(onDeath);
    else onReply(data);
  };
  worker.onerror = (event) => {
    event.preventDefault();
    if (event.message) onDeath(event.message);
    else void whyUnloaded(script).then(onDeath);
  };
  worker.onmessageerror = () => onDeath("a message from its worker was lost");
  return {
    send: (request) => (held ? held.push(request) : worker.postMessage(request)),
    close() {
      clearTimeout(timer);
      signal?.removeEventListener("abort", abandon);
      worker.terminate();
      if (blobUrl) URL.revokeObjectURL(blobUrl);
    },
  };
}

async function compile(url: string, signal?: AbortSignal): Promise<WebAssembly.Module> {
  const bytes = await fetchAsset(url, signal);
  try {
    return await WebAssembly.compile(bytes);
  } catch (error) {
    if (WebAssembly.validate(bytes)) throw error;
    throw new HlorankError("engine-failure", loadFailure(url, "the file is damaged or cut short. Copy it again."));
  }
}

/** `signal` gives up the engine, with whatever it is still downloading. */
export function browserPlatform(signal?: AbortSignal): Platform {
  return {
    cores: navigator.hardwareConcurrency || 1,
    startsLean: true,
    compile: (url) => compile(url, signal),
    connect: (listener) => connect(listener, signal),
  };
}
