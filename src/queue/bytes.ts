// Plain data as bytes: a length, JSON, then the typed arrays. Unlike `v8.serialize`, equal data gives equal bytes on
// every engine, so a hash of them can name it.
import { createHash } from 'node:crypto';

const ARRAYS = { Float32Array, Float64Array, Uint32Array };

/** What stands in JSON for an array, or for a number that JSON cannot spell. */
interface Token {
  $array?: keyof typeof ARRAYS;
  $bytes?: number;
  $number?: string;
}

export function encode(data: unknown): Buffer {
  const arrays: Uint8Array[] = [];
  const json = JSON.stringify(data, (_, value) => {
    if (Object.is(value, -0)) return { $number: '-0' };
    if (typeof value === 'number' && !Number.isFinite(value)) return { $number: String(value) };
    if (!ArrayBuffer.isView(value)) return value;
    arrays.push(new Uint8Array(value.buffer, value.byteOffset, value.byteLength));
    return { $array: value.constructor.name, $bytes: value.byteLength };
  });
  const length = Buffer.alloc(4);
  length.writeUInt32LE(Buffer.byteLength(json));
  return Buffer.concat([length, Buffer.from(json), ...arrays]);
}

export function decode<T>(bytes: Buffer): T {
  let next = 4 + bytes.readUInt32LE();
  return JSON.parse(bytes.toString('utf8', 4, next), (_, value: Token | null) => {
    if (value?.$number) return Number(value.$number);
    if (!value?.$array) return value;
    const start = next;
    next += value.$bytes ?? 0;
    return new ARRAYS[value.$array](new Uint8Array(bytes.subarray(start, next)).buffer);
  });
}

export function hashOf(bytes: Buffer | string): string {
  return createHash('sha256').update(bytes).digest('hex').slice(0, 32);
}
