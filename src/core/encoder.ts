import type { Heap, Kernels } from './heap.js';

export const OPERATIONS = ['ramp', 'squash', 'equals', 'missing'] as const;

/**
 * One input of a net, from a field's value u:
 * - `ramp`: z = (u − offset) × slope, clamped to low..high
 * - `squash`: z / √(1 + z² / 9) of that ramp
 * - `equals`: high if u is the offset, else low; 0 if u is negative, which stands for an unknown level
 * - `missing`: high for a gap, else low
 */
export type Input = [operation: (typeof OPERATIONS)[number], offset: number, slope: number, low: number, high: number];

/** One view of a cell: u = (cell − origin) × scale, or `fill` for a gap. A `period` above 0 wraps the cell first. */
export interface Field {
  cell: number;
  period: number;
  origin: number;
  scale: number;
  fill: number;
  inputs: Input[];
}

/** A table as numbers, by column: a level is its index, a date its day, a gap NaN. */
export type Cells = readonly Float64Array[];

export function inputCount(encoder: readonly Field[]): number {
  return encoder.reduce((count, field) => count + field.inputs.length, 0);
}

export function placeEncoder(heap: Heap<Kernels>, encoder: readonly Field[], cellsPerRow: number): number {
  const rows = encoder.map(({ cell, period, origin, scale, fill, inputs }) => {
    const coded = inputs.map(([operation, ...numbers]) => [OPERATIONS.indexOf(operation), ...numbers]);
    return [period, origin, scale, fill, cell * 8, heap.records('iffff', coded), heap.top];
  });
  return heap.record(heap.records('dddfiii', rows), heap.top, cellsPerRow * 8);
}

/** Writes the listed rows one after another. */
export function writeRows(heap: Heap<Kernels>, start: number, cells: Cells, rows: Uint32Array): void {
  const { f64 } = heap;
  const width = cells.length;
  for (let column = 0; column < width; column++) {
    const values = cells[column];
    let at = (start >>> 3) + column;
    for (let index = 0; index < rows.length; index++, at += width) f64[at] = values[rows[index]];
  }
}
