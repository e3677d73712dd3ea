// How close a few clusters come to the whole model (the paper's Figure 1), without retraining.

import { asColumns, pickCells } from '../compress/teacher.js';
import { dot, sum, times } from '../core/arrays.js';
import type { Cells } from '../core/encoder.js';
import { type Matrix, rowOf, stacked } from '../core/matrix.js';
import type { Random } from '../core/random.js';
import { asPart, type Work } from '../core/work.js';
import { LEAST_PROBABILITY } from '../methods/assemble.js';
import { mixturesOf } from '../model/evaluator.js';
import { lossOf, scoresOf } from '../model/scores.js';
import { type Members, weightedSums } from './members.js';
import { Answerer, differenceOf, type Labelled, pickLabelled } from './rows.js';
import type { Closeness, Curve } from './types.js';

/** Members × outputs on which differences are measured, and on which errors are. */
const MEASURED_OUTPUTS = 200_000;
const TESTED_OUTPUTS = 1_500_000;
/** An unrelated difference of a fifth of the model's own error adds 2% to that error. */
const SHARE_OF_ERROR = 0.2;
const PROBABILITY_MOVED = 0.02;
/** For a model with no estimate of its error, in standard deviations of the target. */
const SHARE_OF_SCALE = 0.05;

/** One way to cluster the members. The matrices have a row for each cluster and a column for each member. */
export interface Solution {
  memberships: Matrix;
  /** What makes the centres. */
  weights: Matrix;
  masses: number[];
  nearest: number[];
}

/** Some rows, and what the members and the whole model answer there. */
class Trial {
  private readonly members: Members;
  private readonly outputs: Matrix;
  private readonly owners: Int32Array;
  private readonly mixtureOf: Uint32Array;
  private readonly whole: Cells;
  readonly answers: Cells;

  constructor(members: Members, cells: Cells, outputs: Matrix, answers: Cells) {
    this.members = members;
    this.outputs = outputs;
    this.answers = answers;
    this.owners = members.ownersOf(cells);
    this.mixtureOf = mixturesOf(members.spec.description.columns, cells);
    const whole = members.areGroups
      ? rowOf(outputs, 0).map((_, at) => outputs.data[this.ownerAt(at) * outputs.columns + at])
      : weightedSums(stacked([members.shares]), outputs).data;
    this.whole = asColumns(whole, answers.length);
  }

  private ownerAt(place: number): number {
    return this.owners[place % this.owners.length];
  }

  /** The model's answers if its nets gave `outputs` instead, with its units and terms as they are. */
  private inUserUnits(outputs: Float32Array): Cells {
    const { description, formula } = this.members.spec;
    const { answers, whole, mixtureOf } = this;
    const moved = asColumns(outputs, answers.length).map((values, output) =>
      values.map((value, row) => {
        const [answer, before] = [answers[output][row], whole[output][row]];
        if (description.labels) return (answer * (value + LEAST_PROBABILITY)) / (before + LEAST_PROBABILITY);
        const change = (value - before) * formula.mixtures[mixtureOf[row]].scales[output];
        return Math.max(answer + change, formula.floors[output] ?? -Infinity);
      }),
    );
    if (!description.labels) return moved;
    const totals = moved[0].map((_, row) => sum(moved.map((values) => values[row])));
    return moved.map((values) => values.map((value, row) => value / totals[row]));
  }

  byMember(member: number): Cells {
    return this.inUserUnits(rowOf(this.outputs, member));
  }

  /** A group mixes the centres by its own memberships. Without groups that mix is the ensemble, so members stand in. */
  bySolution({ memberships, weights, masses, nearest }: Solution): Cells {
    const { outputs, members } = this;
    if (!members.areGroups) {
      const shares = members.shares.map((_, member) => masses[nearest.indexOf(member)] ?? 0);
      return this.inUserUnits(weightedSums(stacked([shares]), outputs).data);
    }
    const centres = weightedSums(weights, outputs);
    const mixAt = (at: number): number =>
      sum(masses.map((_, cluster) => rowOf(memberships, cluster)[this.ownerAt(at)] * rowOf(centres, cluster)[at]));
    return this.inUserUnits(rowOf(centres, 0).map((_, at) => mixAt(at)));
  }
}

function toleranceOf({ spec: { description, formula } }: Members): number {
  if (description.labels) return PROBABILITY_MOVED;
  return description.estimate
    ? SHARE_OF_ERROR * lossOf(description.estimate)
    : SHARE_OF_SCALE * formula.mixtures[0].scales[0];
}

function* trialOn(members: Members, cells: Cells): Work<Trial> {
  const { answers } = yield* new Answerer(members.spec).answer(cells);
  return new Trial(members, cells, yield* asPart(members.outputsOn(cells), 0, 0), answers);
}

/** The test rows score the choices, and play no part in choosing. */
export function* curveOf(
  members: Members,
  solutions: readonly Solution[],
  cells: Cells,
  allTests: Labelled | undefined,
  random: Random,
): Work<Curve> {
  const { spec, shares, blends, areGroups } = members;
  const trial = yield* trialOn(members, pickCells(cells, members.someRows(cells, MEASURED_OUTPUTS, random)));
  const tested = allTests && members.someRows(allTests.cells, TESTED_OUTPUTS, random);
  const test = allTests && tested?.length ? pickLabelled(allTests, tested) : undefined;
  const exam = test && (yield* trialOn(members, test.cells));
  const testRows = test?.truth[0].length;
  const judge = (answersIn: (rows: Trial) => Cells): Closeness => ({
    difference: differenceOf(spec, trial.answers, answersIn(trial)),
    loss: test && exam && lossOf(scoresOf(spec.description, test.truth, answersIn(exam))),
  });
  const bytesOf = (member: number): number => spec.formula.nets[blends[member].nets[0]].weights.byteLength;

  const choices: Curve['choices'] = [];
  for (const solution of solutions) {
    const size = { clusters: solution.masses.length, bytes: sum(solution.nearest.map(bytesOf)) };
    choices.push({ ...size, ...judge((rows) => rows.bySolution(solution)) });
    yield 0.5;
  }
  const whole = {
    ...judge((rows) => rows.answers),
    bytes: sum(spec.formula.nets.map((net) => net.weights.byteLength)),
  };
  if (areGroups) return { choices, whole, testRows };

  const alone: Closeness[] = [];
  for (const member of shares.keys()) {
    alone.push(judge((rows) => rows.byMember(member)));
    yield 0.5 + (0.5 * member) / shares.length;
  }
  const meanOf = (key: keyof Closeness): number =>
    dot(
      shares,
      times(alone.length, (member) => alone[member][key] ?? 0),
    );
  const meanMember = { difference: meanOf('difference'), loss: test && meanOf('loss') };
  const enough = choices.find(({ difference }) => difference <= toleranceOf(members))?.clusters;
  return { choices, whole, testRows, meanMember, enough };
}
