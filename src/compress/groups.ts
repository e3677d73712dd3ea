// The paper's multitask learning, second half: a few representatives, and each group's weights on them.
import { shortfallNotices } from '../cluster/clustering.js';
import { massesOf } from '../cluster/memberships.js';
import type { Cells } from '../core/encoder.js';
import type { Random } from '../core/random.js';
import { cellsInNetUnits } from '../methods/units.js';
import { mixturesOf } from '../model/evaluator.js';
import type { Spec, SpreadNet } from '../model/spec.js';
import type { Run } from '../run/run.js';
import { withAbsentGroups } from './absent-groups.js';
import { bareAnswerer, fidelityOf, referenceOf } from './fidelity.js';
import { groupRowsOf } from './group-rows.js';
import { hardened, search, solve } from './group-search.js';
import { sparseShares } from './group-weights.js';
import type { Labels } from './labels.js';
import type { CompressSettings } from './options.js';
import { joinNearest, pilotOf } from './pilot.js';
import { CHECK_PROBES, makeProbes } from './probes.js';
import { lineUp } from './representatives.js';
import { someCells } from './sampling.js';
import { spreadJob } from './spread-net.js';
import { studentFormula } from './student.js';

const LINEUP_ROWS = 288;
const SPREAD_PROBES = 5_000;

/** One net for all the groups: it learns how far a typical group's own nets disagree. */
async function learnSpread(spec: Spec, probes: Cells, width: number, random: Random, run: Run): Promise<SpreadNet> {
  const deviations = await run.perform(bareAnswerer(spec).spreads(probes));
  const lesson = { formula: spec.formula, probes, rows: probes[0].length };
  const { job, finish } = spreadJob(lesson, deviations, width, random);
  const [{ nets }] = await run.fit([job]);
  return finish(nets[0]);
}

/** `labels` are needed for the refit on real rows, which is the default. */
export async function compressGroups(
  spec: Spec,
  rawCells: Cells,
  labels: Labels | undefined,
  settings: CompressSettings,
  random: Random,
  run: Run,
): Promise<Spec> {
  const { formula, description } = spec;
  const isHard = settings.assignment === 'hard';
  const mixtureOf = mixturesOf(description.columns, rawCells);
  const cells = cellsInNetUnits(rawCells, formula.mixtures, mixtureOf);
  const given = labels && groupRowsOf(spec, cells, labels, mixtureOf);
  const all = { formula, data: given && (await run.part(0, 0).perform(withAbsentGroups(spec, given, random))) };
  const pilot = pilotOf(all, random.fork());
  const searching = run.part(0, pilot === all ? 1 : 0.2, 'probing');

  const sample = someCells(cells, CHECK_PROBES, random.fork());
  const lineupCells = someCells(sample, LINEUP_ROWS, random.fork());
  const lineup = await searching.part(0, 0.05).perform(lineUp(formula, pilot.formula.nets, lineupCells, settings));
  let best = await search(pilot, lineup, settings, random.seed(), searching.part(0.05, 1));
  if (pilot !== all) {
    const memberships = await run.part(0.2, 0.7, 'clustering').perform(joinNearest(formula, lineup, best.nets));
    best = await solve(all, best.nets, memberships, isHard, random.fork(), run.part(0.7, 1));
  }

  const { nets, temperature } = best;
  const weights = isHard ? hardened(best.weights) : best.weights;
  const overall = { nets: [...nets.keys()], shares: massesOf(weights) };
  const mixtures = formula.mixtures.map((mixture, index) => ({
    ...mixture,
    ...(index ? sparseShares(weights, index - 1) : overall),
  }));
  const last = run.part(1, 1);
  const { probes, checks } = await last.perform(makeProbes(description.columns, sample, SPREAD_PROBES, random.fork()));
  const spreadNet = spec.spreadNet ?? (await learnSpread(spec, probes, nets[0].sizes[1], random.fork(), last));
  const student = { ...studentFormula(formula), nets, mixtures };
  const result = { ...spec, formula: student, spreadNet, groupTemperature: temperature };
  const reference = await last.perform(referenceOf(spec, checks));
  const compression = await last.perform(fidelityOf(result, reference));
  const notices = [...description.notices, ...shortfallNotices(settings.nets ?? 1, nets.length)];
  return { ...result, description: { ...description, compression, notices } };
}
