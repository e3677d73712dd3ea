import type { Cells } from '../core/encoder.js';
import { numbersOf } from '../data/numbers.js';
import { findName, type Sheet } from '../data/sheet.js';
import type { Description } from '../model/spec.js';
import { readTruth, rowsWithTargets } from '../table/targets.js';

/** The arrays have an entry for every row of the data. */
export interface Labels {
  /** The rows that training would learn from: those with a target, and without a weight of 0. */
  rows: Uint32Array;
  truth: Cells;
  /** If the model was trained with weights, and the data has their column. A gap counts as 1. */
  weights?: Float64Array;
}

export function readLabels(sheet: Sheet, description: Description): Labels {
  const truth = readTruth(sheet, description);
  const rows = rowsWithTargets(truth);
  const name = description.weight && findName(sheet.names(), description.weight);
  if (!name) return { rows, truth };
  const weights = numbersOf(sheet.column(name), sheet.table).map((weight) => (Number.isNaN(weight) ? 1 : weight));
  return { rows: rows.filter((row) => weights[row] > 0), truth, weights };
}
