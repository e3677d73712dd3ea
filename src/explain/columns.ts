// What each of the user's columns does to the prediction.

import { Answerer } from '../compress/answerer.js';
import { someCells } from '../compress/sampling.js';
import { clamp, mean } from '../core/arrays.js';
import type { Cells } from '../core/encoder.js';
import type { Random } from '../core/random.js';
import { asPart, type Work } from '../core/work.js';
import type { Spec } from '../model/spec.js';
import { ColumnView } from './column-view.js';
import { contrastOf, profileOf } from './profile.js';
import { differenceOf } from './rows.js';
import { sensitivityOf } from './sensitivity.js';
import type { ColumnEffect, Sensitivity } from './types.js';

/** Columns × rows for one pass over all the columns. */
const CELLS_A_PASS = 8_000;
const PROFILED_COLUMNS = 6;
const PROFILED_ROWS = 288;
const MOST_OUTPUTS = 20;

/** A model, and the rows on which it is looked at. */
export interface Subject {
  spec: Spec;
  cells: Cells;
}

export const rowsForColumns = ({ formula }: Spec): number => clamp(Math.round(CELLS_A_PASS / formula.cells), 48, 600);

/** The outputs that are reported, and the columns with the most important first. */
export function* explainColumns(
  whole: Subject,
  clusters: readonly Subject[],
  random: Random,
): Work<{ outputs: number[]; columns: ColumnEffect[] }> {
  const { spec, cells } = whole;
  const answerer = new Answerer(spec);
  const answers = yield* asPart(answerer.answers(cells), 0, 0);
  const means = answers.map(mean);
  const byMean = [...means.keys()].sort((a, b) => means[b] - means[a]);
  const outputs = (spec.description.labels ? byMean.slice(0, MOST_OUTPUTS) : byMean).sort((a, b) => a - b);
  const bench = { answerer, cells, outputs };
  const fewer = { ...bench, cells: someCells(cells, PROFILED_ROWS, random) };
  const parts = clusters.map((cluster) => ({ answerer: new Answerer(cluster.spec), cells: cluster.cells, outputs }));

  const ranked: (Pick<ColumnEffect, 'name' | 'type' | 'importance'> & { cell: number })[] = [];
  for (const [cell, { name, type }] of spec.description.columns.entries()) {
    if (type === 'unused' || type === 'group') continue;
    const done = (0.1 * cell) / cells.length;
    const shuffled = yield* asPart(answerer.answers(new ColumnView(spec, cells, cell).shuffled(random)), done, done);
    ranked.push({ cell, name, type, importance: differenceOf(spec, answers, shuffled) });
  }
  ranked.sort((a, b) => b.importance - a.importance);

  const columns: ColumnEffect[] = [];
  for (const [rank, { cell, ...column }] of ranked.entries()) {
    const done = 0.1 + (0.9 * rank) / ranked.length;
    const isProfiled = rank < PROFILED_COLUMNS || column.type === 'category';
    const profile = isProfiled
      ? yield* asPart(profileOf(fewer, cell, new ColumnView(spec, cells, cell).grid()), done, done)
      : undefined;
    const contrast = profile && column.type === 'category' ? contrastOf(profile) : undefined;
    const sensitivities: Sensitivity[] = [];
    for (const part of [bench, ...parts])
      sensitivities.push(yield* asPart(sensitivityOf(part, cell, contrast), done, done));
    const [overall, ...own] = sensitivities;
    columns.push({
      ...column,
      ...overall,
      contrast,
      clusters: own,
      profile: rank < PROFILED_COLUMNS ? profile : undefined,
    });
  }
  return { outputs, columns };
}
