// What a model would answer if a few members or centres stood in for all its nets.
import { Answerer } from '../compress/answerer.js';
import { asColumns } from '../compress/outputs.js';
import { sum } from '../core/arrays.js';
import type { Cells } from '../core/encoder.js';
import { type Matrix, rowOf, stacked } from '../core/matrix.js';
import { asPart, type Work } from '../core/work.js';
import { LEAST_PROBABILITY } from '../methods/assemble.js';
import { mixturesOf } from '../model/evaluator.js';
import { type Members, weightedSums } from './members.js';
import type { Solution } from './solutions.js';

/** Some rows, and what the members and the whole model answer there. */
export class Trial {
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

export function* trialOn(members: Members, cells: Cells): Work<Trial> {
  const answers = yield* asPart(new Answerer(members.spec).answers(cells), 0, 0);
  return new Trial(members, cells, yield* asPart(members.outputsOn(cells), 0, 0), answers);
}
