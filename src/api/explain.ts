import { Answerer } from '../compress/answerer.js';
import { readLabels } from '../compress/labels.js';
import { someCells } from '../compress/sampling.js';
import type { Cells } from '../core/encoder.js';
import { NonetError } from '../core/error.js';
import { Random } from '../core/random.js';
import { type Data, openSheet, type Sheet } from '../data/sheet.js';
import { accuracyOf } from '../explain/accuracy.js';
import { explainClusters } from '../explain/clusters.js';
import { explainColumns, rowsForColumns } from '../explain/columns.js';
import { groupMeansOf } from '../explain/group-means.js';
import { answerHeldOut, splitsAgain } from '../explain/held-out.js';
import { Members } from '../explain/members.js';
import { type Labelled, pickLabelled } from '../explain/rows.js';
import { MOST_CLUSTERS } from '../explain/solutions.js';
import type { Accuracy, Explanation } from '../explain/types.js';
import { groupCellOf } from '../model/evaluator.js';
import { FullModel } from '../model/model.js';
import type { Spec } from '../model/spec.js';
import type { Model } from '../model/types.js';
import { type Run, withRun } from '../run/run.js';
import { hasTargets } from '../table/targets.js';
import { rowsToScore } from './labelled-rows.js';
import { checkOptions, droppable, type OptionTable, whole } from './option-kinds.js';
import { type CommonOptions, DEFAULT_SEED, TRAIN_OPTIONS } from './options.js';

export interface ExplainOptions extends Pick<CommonOptions, 'seed' | 'signal' | 'onProgress'> {
  /** Rows with targets that the model never saw. Errors are then measured on them. */
  test?: Data;
  /** How many clusters to show. Left out, it is chosen from the members. */
  clusters?: number;
}

export const EXPLAIN_OPTIONS: OptionTable<ExplainOptions> = /* @__PURE__ */ droppable(() => {
  const { validation, seed, signal, onProgress } = TRAIN_OPTIONS;
  return { test: validation, clusters: whole(1, MOST_CLUSTERS), seed, signal, onProgress };
});

function readTest(model: Model, data: Data): Labelled {
  const test = rowsToScore(model, data, 'the test data');
  if (test.wereLearnt())
    throw new NonetError('bad-data', 'the test data is what the model was trained on: give rows that it never saw');
  return test;
}

async function accuracyOn(
  spec: Spec,
  sheet: Sheet,
  cells: Cells,
  test: Labelled | undefined,
  random: Random,
  run: Run,
): Promise<Accuracy | undefined> {
  if (test) {
    const answered = await run.perform(new Answerer(spec).answersAndVariances(test.cells));
    return accuracyOf(spec, { ...test, ...answered }, 'test', random);
  }
  if (!hasTargets(sheet, spec.description)) return undefined;
  const { truth, rows } = readLabels(sheet, spec.description);
  const data = pickLabelled({ cells, truth }, rows);
  const splits = splitsAgain(spec, sheet, rows, data);
  return splits && accuracyOf(spec, await run.perform(answerHeldOut(spec, data, splits, random)), 'held-out', random);
}

/**
 * What a model has learned, as plain numbers. `data` is usually the table that it was trained on.
 *
 * @example
 * const { columns } = await explain(model, table);
 * console.log(`${columns[0].name} matters most`);
 */
export async function explain(model: Model, data: Data, options: ExplainOptions = {}): Promise<Explanation> {
  const { spec, reader } = FullModel.partsOf(model);
  checkOptions('explain', EXPLAIN_OPTIONS, options);
  const { compression, columns: infos, labels, targets } = spec.description;
  if (compression && options.clusters)
    throw new NonetError('bad-option', 'clusters cannot be used with a compressed model, whose nets are fixed');
  const sheet = openSheet(data);
  if (sheet.table.rows === 0) throw new NonetError('bad-data', 'the data has no rows');

  return withRun(options, async (run) => {
    const random = new Random(options.seed ?? DEFAULT_SEED);
    const cells = reader.sheet(sheet);
    const test = options.test && readTest(model, options.test);
    const accuracy = await accuracyOn(spec, sheet, cells, test, random.fork(), run.part(0, 0.1, 'scoring'));

    const members = new Members(spec, random.fork());
    const subject = { spec, cells: someCells(cells, rowsForColumns(spec), random.fork()) };
    const clustering = explainClusters(members, subject, cells, test, options.clusters, random.fork());
    const { clusters, curve, subjects = [] } = (await run.part(0.1, 0.4, 'clustering').perform(clustering)) ?? {};
    const probing = explainColumns(subject, subjects, random.fork());
    const { outputs, columns } = await run.part(0.4, 0.95, 'probing').perform(probing);

    const explanation: Explanation = {
      info: model.info,
      rows: sheet.table.rows,
      outputs: outputs.map((output) => (labels ?? targets)[output]),
      columns,
      clusters,
      curve,
      accuracy,
    };
    if (!clusters || !members.areGroups) return explanation;
    const names = sheet.names().filter((name) => name !== infos[groupCellOf(infos)].name);
    const placing = groupMeansOf(sheet, names, members.ownersOf(cells), clusters.members.length);
    return { ...explanation, groupMeans: await run.part(0.95, 1).perform(placing) };
  });
}
