import type { Cells } from '../core/encoder.js';
import { NonetError } from '../core/error.js';
import { type Data, openSheet, type Sheet } from '../data/sheet.js';
import { type Labelled, pickLabelled } from '../explain/rows.js';
import { AnyModel } from '../model/model.js';
import type { Spec } from '../model/spec.js';
import type { Model } from '../model/types.js';
import { readTruth, rowsWithTargets } from '../table/targets.js';

/** The rows that have a target, and their places in the sheet. */
export function labelledRows(spec: Spec, sheet: Sheet, cells: Cells): [Labelled, Uint32Array] {
  const all = { cells, truth: readTruth(sheet, spec.description) };
  const rows = rowsWithTargets(all.truth);
  return [rows.length === sheet.table.rows ? all : pickLabelled(all, rows), rows];
}

/** The rows of `data` that a model can be scored on. `name` is what a message calls the data. */
export function rowsToScore(model: Model, data: Data, name = 'the data'): Labelled {
  const { spec, reader } = AnyModel.partsOf(model);
  const sheet = openSheet(data);
  const [labelled, rows] = labelledRows(spec, sheet, reader.sheet(sheet));
  if (rows.length === 0) throw new NonetError('bad-data', `${name} has no row with a target`);
  return labelled;
}
