import type { Platform, Port, PortListener, Reply } from "../engine/protocol.ts";
import { fetchAsset } from "./fetch.ts";

/**
 * The address is kept apart from `new Worker`, so that bundlers copy the script as it is. A worker's script must be of
 * the page's origin, so one from elsewhere is imported by a blob.
 */
function startWorker(): { worker: Worker; blobUrl?: string } {
  const script = new URL("./worker.js", import.meta.url);
  if (script.origin === globalThis.origin) return { worker: new Worker(script, { type: "module" }) };
  const blobUrl = URL.createObjectURL(
    new Blob([`import ${JSON.stringify(script.href)};`], { type: "text/javascript" }),
  );
  return { worker: new Worker(blobUrl, { type: "module" }), blobUrl };
}

function connect({ onReply, onDeath }: PortListener): Port {
  const { worker, blobUrl } = startWorker();
  // A worker that ends fires no event, but it does give up its locks.
  const lock = `hlorank-worker-${Math.random()}`;
  if (navigator.locks) worker.postMessage({ kind: "lock", name: lock });

  worker.onmessage = ({ data }: MessageEvent<Reply | { kind: "locked" }>) => {
    if (data.kind !== "locked") onReply(data);
    else navigator.locks.request(lock, () => onDeath("its worker ended")).catch(() => {});
  };
  worker.onerror = (event) => {
    event.preventDefault();
    onDeath(event.message || "its worker did not load: check worker.js, and worker-src in the content security policy");
  };
  worker.onmessageerror = () => onDeath("a message from its worker was lost");
  return {
    send: (request) => worker.postMessage(request),
    close() {
      worker.terminate();
      if (blobUrl) URL.revokeObjectURL(blobUrl);
    },
  };
}

async function compile(url: string): Promise<WebAssembly.Module> {
  const response = await fetchAsset(url);
  // Streaming needs the right content type, which not every static host sends.
  return response.headers.get("content-type") === "application/wasm"
    ? WebAssembly.compileStreaming(response)
    : WebAssembly.compile(await response.arrayBuffer());
}

export function browserPlatform(): Platform {
  return { cores: navigator.hardwareConcurrency || 1, compile, connect };
}
