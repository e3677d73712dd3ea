// What every attempt at a few nets starts from: probes, the ensemble's answers to them, and its members side by side.
import { indices, pickCells } from '../core/arrays.js';
import type { Cells } from '../core/encoder.js';
import type { Formula } from '../core/formula.js';
import type { Random } from '../core/random.js';
import { numbersInNetUnits } from '../methods/units.js';
import type { Spec } from '../model/spec.js';
import type { Run } from '../run/run.js';
import type { Labels } from './labels.js';
import type { CompressSettings } from './options.js';
import { asRow } from './outputs.js';
import { makeProbes, type Probes } from './probes.js';
import { type Lineup, lineUp } from './representatives.js';
import { someRows } from './sampling.js';
import { type Answers, askNets } from './teacher.js';

const PROBES = 20_000;
const MOST_PROBE_CELLS = 2e7;
/** Outputs on which members are compared. */
const LINEUP_OUTPUTS = 2_000;

export interface Lesson extends Probes {
  formula: Formula;
  /** Each member's share. */
  shares: number[];
  /** How many of the probes are real rows. */
  rows: number;
  answers: Answers;
  lineup: Lineup;
  /** What 'select' aims at on the rows of the lineup: their labels if there are any, else the ensemble's answers. */
  aim: Float32Array;
}

/** Targets as the outputs that nets should give for them. */
function asOutputs({ description: { labels }, formula }: Spec, truth: Cells): Cells {
  if (labels) return labels.map((_, label) => truth[0].map((value) => Number(value === label)));
  return numbersInNetUnits(truth, formula.mixtures, new Uint32Array(truth[0].length));
}

export async function prepareLesson(
  spec: Spec,
  cells: Cells,
  labels: Labels | undefined,
  settings: CompressSettings,
  random: Random,
  run: Run,
): Promise<Lesson> {
  const { formula, description } = spec;
  const rows = cells[0].length;
  const count = settings.probes ?? Math.min(PROBES, Math.floor(MOST_PROBE_CELLS / cells.length));
  const { probes, checks } = await run
    .part(0, 0.1)
    .perform(makeProbes(description.columns, cells, count, random.fork()));

  const [{ nets, shares }] = formula.mixtures;
  const members = nets.map((net) => formula.nets[net]);
  const answers = await askNets(formula, members, shares, probes, run.part(0.1, 0.95));

  const most = Math.max(100, Math.floor(LINEUP_OUTPUTS / formula.floors.length));
  const sample = someRows(labels?.rows ?? indices(rows), most, random);
  const lineup = await run.part(0.95, 1).perform(lineUp(formula, members, pickCells(probes, sample), settings));
  const aim = labels ? asOutputs(spec, pickCells(labels.truth, sample)) : pickCells(answers.means, sample);
  return { formula, shares, rows, probes, answers, checks, lineup, aim: asRow(aim) };
}
