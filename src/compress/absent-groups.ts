// Refitting on the rows of some groups would ruin the nets of the others, so their own nets speak for those.
import { indicesWhere, pick, pickCells, winnerAt } from '../core/arrays.js';
import type { Random } from '../core/random.js';
import type { Work } from '../core/work.js';
import { groupCellOf } from '../model/evaluator.js';
import type { Spec } from '../model/spec.js';
import { bareAnswerer } from './fidelity.js';
import type { GroupRows } from './group-rows.js';
import { sliceCells } from './sampling.js';

const ROWS_EACH = 20;

/** The rows, and for each group that has none, copies of other groups' with its own nets' answers as targets. */
export function* withAbsentGroups(spec: Spec, data: GroupRows, random: Random): Work<GroupRows> {
  const present = new Set(data.groupOf);
  const absent = indicesWhere(data.groups, (group) => !present.has(group));
  if (absent.length === 0) return data;
  const real = data.groupOf.length;
  const sources = new Uint32Array(real + ROWS_EACH * absent.length).map((_, row) =>
    row < real ? row : random.below(real),
  );
  const groupOf = sources.map((_, row) => data.groupOf[row] ?? absent[row % absent.length]);
  const [cells, truth] = [pickCells(data.cells, sources), pickCells(data.truth, sources)];
  cells[groupCellOf(spec.description.columns)].set(groupOf);
  const answers = yield* bareAnswerer(spec).answers(sliceCells(cells, real));
  const likeliest = (_: number, row: number): number => winnerAt(answers, row);
  const targets = spec.description.labels ? [answers[0].map(likeliest)] : answers;
  for (const [target, values] of targets.entries()) truth[target].set(values, real);
  return { ...data, cells, truth, groupOf, rowWeights: pick(data.rowWeights, sources).fill(1, real) };
}
