// What each of the user's columns does to the prediction.
import { clamp, mean, square, sum } from '../core/arrays.js';
import type { Cells } from '../core/encoder.js';
import type { Random } from '../core/random.js';
import { asPart, type Work } from '../core/work.js';
import { mixturesOf } from '../model/evaluator.js';
import type { Label, Spec } from '../model/spec.js';
import { ColumnView } from './column-view.js';
import { Answerer, differenceOf, sampleOf } from './rows.js';
import type { ColumnEffect, Profile, Sensitivity } from './types.js';

/** Columns × rows for one pass over all the columns. */
const CELLS_A_PASS = 8_000;
const PROFILED_COLUMNS = 6;
const PROFILED_ROWS = 288;
const MOST_OUTPUTS = 20;
/** Half the width of a central difference, in standard deviations of the column. */
const STEP = 0.005;

/** A model, and the rows on which it is looked at. */
export interface Subject {
  spec: Spec;
  cells: Cells;
}

interface Probe {
  answerer: Answerer;
  cells: Cells;
  /** The outputs to report. */
  outputs: number[];
}

export const rowsForColumns = ({ formula }: Spec): number => clamp(Math.round(CELLS_A_PASS / formula.cells), 48, 600);

function* profileOf({ answerer, cells: rows, outputs }: Probe, cell: number, grid: number[]): Work<Profile> {
  const { spec, evaluator } = answerer;
  const view = new ColumnView(spec, rows, cell);
  const { labels, compression } = spec.description;
  const [answers, spreads] = [outputs.map((): number[] => []), outputs.map((): number[] => [])];
  // A compressed model's nets were fitted together, so only its spread net knows the members' disagreement.
  const hasSpread = compression ? !!spec.spreadNet && !labels : spec.formula.mixtures.at(-1)?.nets.length !== 1;
  for (const value of grid) {
    const cells = view.setTo(value);
    const answered = yield* answerer.answer(cells);
    const deviations = spec.spreadNet ? evaluator.spreads(cells) : answered.variances.map((all) => all.map(Math.sqrt));
    outputs.forEach((output, place) => {
      answers[place].push(mean(answered.answers[output]));
      if (hasSpread) spreads[place].push(mean(deviations[output]));
    });
  }
  return { values: grid.map((value) => view.labelOf(value)), answers, ...(hasSpread && { spreads }) };
}

/** The two levels whose answers are furthest apart, in the order that raises the last output. */
function contrastOf({ values, answers }: Profile): [Label, Label] {
  const last = answers[answers.length - 1];
  let best = { distance: -1, from: 0, to: 0 };
  for (const from of values.keys()) {
    for (const to of values.keys()) {
      const distance = sum(answers.map((row) => square(row[to] - row[from])));
      if (last[to] >= last[from] && distance > best.distance) best = { distance, from, to };
    }
  }
  return [values[best.from], values[best.to]];
}

function* sensitivityOf({ answerer, cells, outputs }: Probe, cell: number, contrast?: Label[]): Work<Sensitivity> {
  const { spec } = answerer;
  const view = new ColumnView(spec, cells, cell);
  const [below, above] =
    contrast?.map((level) => view.setTo(view.info.levels?.indexOf(level) ?? 0)) ??
    [-STEP, STEP].map((step) => view.movedBy(step * view.deviation));
  const [low, high] = [(yield* answerer.answer(below)).answers, (yield* answerer.answer(above)).answers];
  const mixtures = Array.from(mixturesOf(spec.description.columns, cells), (index) => spec.formula.mixtures[index]);
  // A gap cannot be moved, so its row is left out.
  const rows = [...mixtures.keys()].filter((row) => contrast || above[cell][row] > below[cell][row]);
  const slopeAt = (output: number, row: number): number =>
    (high[output][row] - low[output][row]) / (contrast ? 1 : above[cell][row] - below[cell][row]);
  // Two equally common levels are two standard deviations apart.
  const deviationAt = (row: number): number =>
    contrast ? 0.5 : view.deviation / (mixtures[row].cellUnits?.[cell][1] ?? 1);
  const effectAt = (output: number, row: number): number =>
    (slopeAt(output, row) * deviationAt(row)) / mixtures[row].scales[output];
  const [slopes, effects] = [slopeAt, effectAt].map((at) =>
    outputs.map((output) => mean(rows.map((row) => at(output, row))) || 0),
  );
  return { slopes, effects };
}

/** The outputs that are reported, and the columns with the most important first. */
export function* explainColumns(
  whole: Subject,
  clusters: readonly Subject[],
  random: Random,
): Work<{ outputs: number[]; columns: ColumnEffect[] }> {
  const { spec, cells } = whole;
  const answerer = new Answerer(spec);
  const { answers } = yield* answerer.answer(cells);
  const means = answers.map(mean);
  const byMean = [...means.keys()].sort((a, b) => means[b] - means[a]);
  const outputs = (spec.description.labels ? byMean.slice(0, MOST_OUTPUTS) : byMean).sort((a, b) => a - b);
  const probe = { answerer, cells, outputs };
  const fewer = { ...probe, cells: sampleOf(cells, PROFILED_ROWS, random) };
  const parts = clusters.map((cluster) => ({ answerer: new Answerer(cluster.spec), cells: cluster.cells, outputs }));

  const ranked: (Pick<ColumnEffect, 'name' | 'type' | 'importance'> & { cell: number })[] = [];
  for (const [cell, { name, type }] of spec.description.columns.entries()) {
    if (type === 'unused' || type === 'group') continue;
    const shuffled = yield* answerer.answer(new ColumnView(spec, cells, cell).shuffled(random));
    ranked.push({ cell, name, type, importance: differenceOf(spec, answers, shuffled.answers) });
    yield (0.1 * cell) / cells.length;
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
    for (const part of [probe, ...parts])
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
