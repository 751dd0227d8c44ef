// Lists a zip from its directory and reads members by slices, so that an archive need not fit in memory.

import { HlorankError } from "../errors.ts";
import { bytesOf, damagedArchive, gunzip, PACKED_PIECE_BYTES, type Pieces, piecesOf } from "./inflate.ts";

export interface ZipMember {
  name: string;
  size: number;
  packedSize: number;
  offset: number;
  deflated: boolean;
  checksum: number;
}

const END_SIGNATURE = 0x06054b50;
const ZIP64_LOCATOR_SIGNATURE = 0x07064b50;
const ENTRY_SIGNATURE = 0x02014b50;
const END_BYTES = 22;
const LOCATOR_BYTES = 20;
const ENTRY_BYTES = 46;
const HEADER_BYTES = 30;
const LONGEST_COMMENT = 0xffff;
const IN_ZIP64_FIELD = 0xffffffff;
const STORED = 0;
const DEFLATED = 8;
const GZIP_HEADER = Uint8Array.of(0x1f, 0x8b, DEFLATED, 0, 0, 0, 0, 0, 0, 0);
const LONGEST_STORED_BLOCK = 0xffff;

/** Little-endian numbers, where reading past the end means a damaged archive. */
class Fields {
  readonly bytes: Uint8Array;

  constructor(bytes: Uint8Array) {
    this.bytes = bytes;
  }

  at(offset: number, width: number): number {
    if (offset + width > this.bytes.length) throw damagedArchive();
    return this.bytes.subarray(offset, offset + width).reduceRight((value, byte) => value * 256 + byte, 0);
  }
}

async function fieldsOf(zip: Blob, start: number, size: number): Promise<Fields> {
  if (start + size > zip.size) throw damagedArchive();
  return new Fields(await bytesOf(zip, start, start + size));
}

async function readDirectory(zip: Blob): Promise<Fields> {
  const tailSize = Math.min(zip.size, LOCATOR_BYTES + END_BYTES + LONGEST_COMMENT);
  const tail = await fieldsOf(zip, zip.size - tailSize, tailSize);
  let end = tailSize - END_BYTES;
  while (end >= 0 && tail.at(end, 4) !== END_SIGNATURE) end--;
  if (end < 0) throw damagedArchive("is cut short");
  if (end < LOCATOR_BYTES || tail.at(end - LOCATOR_BYTES, 4) !== ZIP64_LOCATOR_SIGNATURE) {
    return fieldsOf(zip, tail.at(end + 16, 4), tail.at(end + 12, 4));
  }
  const record = await fieldsOf(zip, tail.at(end - 12, 8), 56);
  return fieldsOf(zip, record.at(48, 8), record.at(40, 8));
}

function widen(member: ZipMember, extra: Fields): void {
  for (let at = 0; at + 4 <= extra.bytes.length; at += 4 + extra.at(at + 2, 2)) {
    if (extra.at(at, 2) !== 1) continue;
    const wide = (["size", "packedSize", "offset"] as const).filter((field) => member[field] === IN_ZIP64_FIELD);
    for (const [place, field] of wide.entries()) member[field] = extra.at(at + 4 + 8 * place, 8);
  }
}

export async function listZip(zip: Blob): Promise<ZipMember[]> {
  const directory = await readDirectory(zip);
  const decoder = new TextDecoder();
  const members: ZipMember[] = [];
  for (let at = 0; at < directory.bytes.length; ) {
    const entry = new Fields(directory.bytes.subarray(at));
    if (entry.at(0, 4) !== ENTRY_SIGNATURE) throw damagedArchive();
    const nameEnd = ENTRY_BYTES + entry.at(28, 2);
    const extraEnd = nameEnd + entry.at(30, 2);
    at += extraEnd + entry.at(32, 2);
    const name = decoder.decode(entry.bytes.subarray(ENTRY_BYTES, nameEnd));
    if (name.endsWith("/") || name.startsWith("__MACOSX/")) continue;
    const method = entry.at(10, 2);
    if (entry.at(8, 2) & 1 || (method !== STORED && method !== DEFLATED)) {
      throw new HlorankError(
        "unsupported-format",
        "The zip is encrypted, or packed by a method other than deflate. Unpack it first.",
      );
    }
    const member: ZipMember = {
      name,
      deflated: method === DEFLATED,
      checksum: entry.at(16, 4),
      packedSize: entry.at(20, 4),
      size: entry.at(24, 4),
      offset: entry.at(42, 4),
    };
    widen(member, new Fields(entry.bytes.subarray(nameEnd, extraEnd)));
    members.push(member);
  }
  return members;
}

function storedBlockHeader(size: number, last: boolean): Uint8Array<ArrayBuffer> {
  return Uint8Array.of(last ? 1 : 0, size, size >> 8, ~size, ~size >> 8);
}

/** Framed as gzip, a member is inflated and checked against its checksum by the platform. */
async function* asGzip(member: ZipMember, packed: Blob): Pieces {
  yield GZIP_HEADER.slice();
  if (member.deflated) {
    yield* piecesOf(packed, PACKED_PIECE_BYTES);
  } else {
    for await (const piece of piecesOf(packed, 16 * LONGEST_STORED_BLOCK)) {
      for (let at = 0; at < piece.length; at += LONGEST_STORED_BLOCK) {
        const block = piece.subarray(at, at + LONGEST_STORED_BLOCK);
        yield storedBlockHeader(block.length, false);
        yield block;
      }
    }
    yield storedBlockHeader(0, true);
  }
  yield new Uint8Array(Uint32Array.of(member.checksum, member.size).buffer);
}

export async function* readMember(zip: Blob, member: ZipMember): Pieces {
  const header = await fieldsOf(zip, member.offset, HEADER_BYTES);
  const start = member.offset + HEADER_BYTES + header.at(26, 2) + header.at(28, 2);
  yield* gunzip(asGzip(member, zip.slice(start, start + member.packedSize)));
}
