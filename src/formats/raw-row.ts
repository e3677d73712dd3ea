// What C, wasm and ONNX share: a row is one raw number for each column.
import { UNKNOWN } from '../model/levels.js';
import type { ColumnInfo, Description } from '../model/spec.js';

export interface LevelRule {
  /** How many levels the column has; 0 if it holds no levels. */
  count: number;
  /** What an index outside 0..count − 1 becomes, so that callers need not know whether a model has rare levels. */
  unseen: number;
}

export function levelRules(columns: readonly ColumnInfo[]): LevelRule[] {
  return columns.map(({ levels = [], hasRare }) => ({
    count: levels.length,
    unseen: hasRare ? levels.length : UNKNOWN,
  }));
}

/** JSON that tells a host how to fill a row and how to read an answer. */
export function legendOf({ columns, targets, labels }: Description): string {
  return JSON.stringify({
    columns: columns.map(({ name, type, levels }) => ({ name, type, levels })),
    targets,
    labels,
  });
}
