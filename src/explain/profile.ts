// The mean answer as one column is set to each of some values.
import { Answerer } from '../compress/answerer.js';
import { mean, square, sum } from '../core/arrays.js';
import type { Cells } from '../core/encoder.js';
import type { Work } from '../core/work.js';
import type { Label } from '../model/spec.js';
import { ColumnView } from './column-view.js';
import type { Subject } from './narrowing.js';
import type { Profile } from './types.js';

/** For each output, how far the members differ on each row, if the model knows. */
function* deviationsOn(answerer: Answerer, cells: Cells, variances: Cells): Work<Cells | undefined> {
  const { description, formula, spreadNet } = answerer.spec;
  // A compressed model's nets were fitted together, and its spread net does not tell classes apart.
  if (description.compression) return spreadNet && !description.labels ? yield* answerer.spreads(cells) : undefined;
  const hasOneNet = formula.mixtures.at(-1)?.nets.length === 1;
  return hasOneNet ? undefined : variances.map((values) => values.map(Math.sqrt));
}

export function* profileOf(
  { spec, cells: rows }: Subject,
  cell: number,
  grid: number[],
  outputs: number[],
): Work<Profile> {
  const answerer = new Answerer(spec);
  const view = new ColumnView(spec, rows, cell);
  const profile: Profile = { values: grid.map((value) => view.labelOf(value)), answers: outputs.map(() => []) };
  for (const value of grid) {
    const cells = view.setTo(value);
    const { answers, variances } = yield* answerer.answersAndVariances(cells);
    for (const [place, output] of outputs.entries()) profile.answers[place].push(mean(answers[output]));
    const deviations = yield* deviationsOn(answerer, cells, variances);
    if (!deviations) continue;
    profile.spreads ??= outputs.map(() => []);
    for (const [place, output] of outputs.entries()) profile.spreads[place].push(mean(deviations[output]));
  }
  return profile;
}

/** The two levels whose answers are furthest apart, in the order that raises the last output. */
export function contrastOf({ values, answers }: Profile): [Label, Label] {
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
