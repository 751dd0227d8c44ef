// Where the bytes come from: an address, a file picker, a drop or the clipboard.
import type { Input, NamedContent } from "../../../wasm/src/types.ts";

/** Bytes at hand, or an address to fetch them from when they are needed. */
export type Source = NamedContent | { name: string; url: string };

export interface Sample {
  title: string;
  description: string;
  src: string;
  configs?: string;
}

export const fromUrl = (url: string): Source => ({ name: url.split(/[?#]/)[0]?.split("/").pop() || url, url });

export function fromInput(input: Input): NamedContent[] {
  const parts = Array.isArray(input) ? input : [input];
  return parts.map((part) => {
    if (part instanceof File) return { name: part.webkitRelativePath || part.name, data: part };
    return typeof part === "object" && "data" in part ? part : { name: "HLO text", data: part };
  });
}

async function fetchOk(url: string, signal: AbortSignal): Promise<Response> {
  const response = await fetch(url, { signal }).catch((cause: unknown) => {
    signal.throwIfAborted();
    throw new Error(`Could not fetch ${url}. Check the connection; a file on another origin needs CORS.`, { cause });
  });
  if (!response.ok)
    throw new Error(`Could not fetch ${url}: the server answered ${response.status}. Check the address.`);
  if (response.headers.get("content-type")?.startsWith("text/html")) {
    // Development servers answer a wrong address with their index page.
    if (/^\s*<(!doctype|html)/i.test(await response.clone().text())) {
      throw new Error(`Could not fetch ${url}: the server answered with a web page. Check the address.`);
    }
  }
  return response;
}

export async function load(source: Source, signal: AbortSignal): Promise<NamedContent> {
  return "url" in source ? { name: source.name, data: await (await fetchOk(source.url, signal)).blob() } : source;
}

/** Reads a list of samples, whose addresses are relative to the list's own. */
export async function loadSamples(url: string, signal: AbortSignal): Promise<Sample[]> {
  const response = await fetchOk(url, signal);
  const resolve = (path: string): string => new URL(path, response.url).href;
  const samples: Sample[] = await response.json();
  return samples.map((sample) => ({
    ...sample,
    src: resolve(sample.src),
    configs: sample.configs && resolve(sample.configs),
  }));
}

async function filesUnder(entry: FileSystemEntry): Promise<NamedContent[]> {
  if (entry.isFile) {
    const data = await new Promise<File>((resolve, reject) => (entry as FileSystemFileEntry).file(resolve, reject));
    return [{ name: entry.fullPath.slice(1), data }];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const files: NamedContent[] = [];
  for (;;) {
    const batch = await new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject));
    if (batch.length === 0) return files;
    files.push(...(await Promise.all(batch.map(filesUnder))).flat());
  }
}

/** The files of a drop or a paste, with folders opened; or else its text. */
export async function fromTransfer(transfer: DataTransfer): Promise<NamedContent[]> {
  // A transfer is emptied once its event has been handled, so it is read before anything is awaited.
  const entries = Array.from(transfer.items).flatMap((item) => item.webkitGetAsEntry() ?? []);
  if (entries.some((entry) => entry.isDirectory)) {
    const files = (await Promise.all(entries.map(filesUnder))).flat();
    if (files.length === 0) throw new Error("That folder is empty. Choose the one that --xla_dump_to wrote to.");
    return files;
  }
  if (transfer.files.length > 0) return fromInput(Array.from(transfer.files));
  const text = transfer.getData("text/plain");
  return text.trim() ? [{ name: "Pasted text", data: text }] : [];
}

export const isModel = ({ name }: Source): boolean => /\.hlorank$/i.test(name);

/** Whether this is a configs file, going by its start: its name can be anything. */
export async function isConfigs({ name, data }: NamedContent): Promise<boolean> {
  if (/\.configs\.json(\.gz)?$/i.test(name)) return true;
  const start =
    typeof data === "string" ? data.slice(0, 4096) : await new Blob([data as BlobPart]).slice(0, 4096).text();
  return /^\s*[{[]/.test(start) && /"(configs|layouts|tile)"\s*:/.test(start);
}
