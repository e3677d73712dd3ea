import { compressEnsemble } from '../compress/ensemble.js';
import { compressGroups } from '../compress/groups.js';
import { readLabels } from '../compress/labels.js';
import { checkEnoughRows } from '../compress/probes.js';
import { withStandInRows } from '../compress/stand-in-rows.js';
import { standardised } from '../compress/standardise.js';
import { inputCount } from '../core/encoder.js';
import { NonetError, refuseOptions } from '../core/error.js';
import { checkLimit } from '../core/limits.js';
import { weightCount } from '../core/net.js';
import { Random } from '../core/random.js';
import { type Data, openSheet } from '../data/sheet.js';
import { hasGroups } from '../model/evaluator.js';
import { FullModel, modelOf } from '../model/model.js';
import type { Spec } from '../model/spec.js';
import type { Model } from '../model/types.js';
import { withRun } from '../run/run.js';
import { hasTargets } from '../table/targets.js';
import { checkAssignment } from './cluster.js';
import { checkOptions } from './option-kinds.js';
import { COMPRESS_OPTIONS, type CompressOptions, DEFAULT_SEED } from './options.js';
import { calibrateUnseenGroups } from './unseen-groups.js';

function checkCombination({ description, formula }: Spec, options: CompressOptions): void {
  const { method, retrain = 'joint', nets = 1, hidden } = options;
  if (hasGroups(description)) {
    refuseOptions(options, ['probes'], 'with groups, whose nets learn from the real rows');
    if (method === 'select') refuseOptions(options, ['method'], 'as select with groups');
    if (retrain !== 'joint' && !options.nets)
      throw new NonetError('bad-option', `nets is required with groups and retrain ${retrain}`);
  }
  if (method === 'select') {
    refuseOptions(
      options,
      ['hidden', 'retrain', 'recluster', 'distance', 'assignment'],
      'with method select, which keeps members as they are',
    );
  }
  if (method === 'kmeans' && retrain !== 'joint' && retrain !== 'after')
    refuseOptions(options, ['retrain'], `as ${retrain} without annealing`);
  checkAssignment(options);
  if (retrain !== 'after') refuseOptions(options, ['recluster'], 'without retrain "after"');
  if (!description.labels && options.distance === 'cross-entropy')
    refuseOptions(options, ['distance'], 'as cross-entropy on numbers');
  if (nets > formula.nets.length)
    throw new NonetError('bad-option', `nets is ${nets}, but the model has only ${formula.nets.length}`);
  if (hidden)
    checkLimit('weights', nets * weightCount([inputCount(formula.encoder), ...hidden, formula.floors.length]));
  checkLimit('cells', (options.probes ?? 0) * formula.cells);
}

/**
 * Shrinks an ensemble to a few nets that answer as it does. `data` shows what rows look like, and needs no target
 * unless the model has groups.
 *
 * @example
 * const small = await compress(ensemble, table, { nets: 3 });
 */
export async function compress<M extends Model>(model: M, data: Data, options: CompressOptions = {}): Promise<M> {
  const { spec, reader } = FullModel.partsOf(model);
  checkOptions('compress', COMPRESS_OPTIONS, options);
  checkCombination(spec, options);
  const sheet = openSheet(data);
  if (sheet.table.rows === 0) throw new NonetError('bad-data', 'the data has no rows');
  return withRun(options, async (run) => {
    const isGrouped = hasGroups(spec.description);
    const refits = isGrouped && (options.retrain ?? 'joint') === 'joint';
    const usesLabels = refits || (options.method === 'select' && hasTargets(sheet, spec.description));
    const labels = usesLabels ? readLabels(sheet, spec.description) : undefined;
    const random = new Random(options.seed ?? DEFAULT_SEED);
    const shrink = isGrouped ? compressGroups : compressEnsemble;
    const cells: Float64Array[] = [];
    for (const read of reader.steps(sheet)) cells.push(await run.step(read));
    const isFilledOut = !isGrouped && !labels && options.probes !== 0;
    const shown = isFilledOut ? await run.step(() => withStandInRows(spec, cells, random)) : cells;
    if (options.method !== 'select') checkEnoughRows(spec.description, shown[0].length);
    const small = await shrink(standardised(spec, cells), shown, labels, options, random, run);
    // A part of the table could not stand for every group.
    if (labels && labels.rows.length >= (spec.description.estimate?.rows ?? 0))
      calibrateUnseenGroups(small, cells, labels.truth, random, labels.rows);
    return modelOf(small) as M;
  });
}
