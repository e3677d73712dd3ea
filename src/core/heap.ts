import { NonetError } from './error.js';

/** Rows in a block, and the bytes in each of its lines. See assembly/block.ts. */
export const BLOCK_ROWS = 144;
export const LINE = 4 * BLOCK_ROWS;

/** The bytes of `count` floats, rounded up to whole vectors. */
export const paddedBytes = (count: number): number => 16 * Math.ceil(count / 4);

const PAGE = 65536;
/** Kernels read a little past their arrays, so memory always extends this far past the last one. */
const SLACK = 4 * LINE;

export interface Kernels {
  memory: WebAssembly.Memory;
  heapBase: WebAssembly.Global;
  exp(x: number): number;
  log(x: number): number;
}

/** A WebAssembly instance whose memory is a stack: take `top`, allocate, and set `top` back to free. */
export class Heap<K extends Kernels> {
  readonly kernels: K;
  top: number;
  bytes!: Uint8Array;
  u32!: Uint32Array;
  f32!: Float32Array;
  f64!: Float64Array;

  constructor(instance: WebAssembly.Instance) {
    this.kernels = instance.exports as unknown as K;
    this.top = this.kernels.heapBase.value;
    this.#grow(0);
  }

  /** Room for `size` bytes, with whatever it held before. Growing replaces the views, so read them afterwards. */
  reserve(size: number): number {
    const start = Math.ceil(this.top / 64) * 64;
    const missing = start + size + SLACK - this.bytes.length;
    if (missing > 0) this.#grow(Math.ceil((missing + Math.min(this.bytes.length, 2 ** 26)) / PAGE));
    this.top = start + size;
    return start;
  }

  allocate(size: number): number {
    const start = this.reserve(size);
    this.bytes.fill(0, start, start + size);
    return start;
  }

  copyIn(array: Float32Array | Float64Array | Uint32Array): number {
    const start = this.reserve(array.byteLength);
    this.bytes.set(new Uint8Array(array.buffer, array.byteOffset, array.byteLength), start);
    return start;
  }

  floats(start: number, count: number): Float32Array {
    return this.f32.subarray(start / 4, start / 4 + count);
  }

  /** An array of AssemblyScript objects. Each letter of `layout` is a field: integer, float or double. */
  records(layout: string, rows: readonly (readonly number[])[]): number {
    const start = this.reserve(rows.length * layout.length * 8);
    let word = start / 4;
    for (const row of rows) {
      for (let field = 0; field < layout.length; field++) {
        if (layout[field] === 'i') this.u32[word] = row[field];
        else if (layout[field] === 'f') this.f32[word] = row[field];
        else this.f64[word++ / 2] = row[field];
        word++;
      }
    }
    this.top = word * 4;
    return start;
  }

  /** One object whose fields are all integers. */
  record(...fields: number[]): number {
    return this.records('i'.repeat(fields.length), [fields]);
  }

  #grow(pages: number): void {
    try {
      this.kernels.memory.grow(pages);
    } catch (cause) {
      throw new NonetError('too-large', 'out of memory', { cause });
    }
    const { buffer } = this.kernels.memory;
    this.bytes = new Uint8Array(buffer);
    this.u32 = new Uint32Array(buffer);
    this.f32 = new Float32Array(buffer);
    this.f64 = new Float64Array(buffer);
  }
}
