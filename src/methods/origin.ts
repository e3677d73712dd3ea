// A few bytes by which a model knows its training rows again, and which of them each net never trained on.
import type { Cells } from '../core/encoder.js';
import type { ColumnInfo, Origin, Spec } from '../model/spec.js';
import type { Dataset } from '../table/dataset.js';
import type { Resampling, Split } from './resample.js';

/** Evenly spaced values stand for a long list. */
const MOST_HASHED = 1024;

/** FNV-1a, a word at a time. */
function fingerprint(lists: readonly ArrayLike<number>[]): number {
  const view = new DataView(new ArrayBuffer(8));
  let hash = 0x811c9dc5;
  for (const list of lists) {
    hash ^= list.length;
    for (let index = 0; index < list.length; index += Math.ceil(list.length / MOST_HASHED)) {
      // The bits of a NaN differ between engines.
      view.setFloat64(0, Number.isNaN(list[index]) ? Infinity : list[index] + 0);
      for (let at = 0; at < 8; at += 4) hash = Math.imul(hash ^ (hash >>> 15) ^ view.getUint32(at), 0x01000193);
    }
  }
  return hash >>> 0;
}

function rowsFingerprint(columns: readonly ColumnInfo[], cells: Cells, truth: Cells): number {
  return fingerprint([...truth, ...cells.filter((_, cell) => columns[cell].type !== 'unused')]);
}

/** `data` holds only the rows that have a target. */
export function areTrainingRows(
  { description: { origin, columns } }: Spec,
  data: { cells: Cells; truth: Cells },
): boolean {
  return origin?.rows === rowsFingerprint(columns, data.cells, data.truth);
}

export function splitsFingerprint(splits: readonly Split[]): number {
  return fingerprint(splits.map(({ heldOut }) => heldOut));
}

/** `splits` are those that the recipe drew from `seed`. Only in bagging does each belong to one net. */
export function withOrigin(
  spec: Spec,
  { columns, cells, truth }: Dataset,
  splits: readonly Split[],
  seed: number,
  resample: Resampling = 'folds',
): Spec {
  const origin: Origin = { rows: rowsFingerprint(columns, cells, truth) };
  if (spec.description.method === 'bagging' && splits.some(({ heldOut }) => heldOut.length > 0))
    origin.splits = { resample, seed, fingerprint: splitsFingerprint(splits) };
  return { ...spec, description: { ...spec.description, origin } };
}
