import { LINE, vectorsFor } from './block';
import { Encoder, encodeBlock } from './encode';
import { Plan, writeEntries } from './lookup-plan';
import { Team } from './team';

@unmanaged
export class Examples {
  inputEncoder: Encoder;
  inputCells: usize;
  targetEncoder: Encoder;
  targetCells: usize;
  /** A float32 for each row, or 0 if all rows weigh 1. */
  weights: usize;
  /** If not 0, each row has one target, and this lists which output it is for. */
  outputOf: usize;
}

/** Moves each row's one target from the line `single` to its own output. NaN marks the others as unknown. */
function spreadTargets(team: Team, outputOf: usize, rows: usize, count: i32, single: usize, targets: usize): void {
  memory.fill(targets, 0xff, <usize>team.outputs * LINE);
  for (let at: usize = 0; at < <usize>count * 4; at += 4) {
    store<f32>(targets + load<usize>(outputOf + load<usize>(rows + at) * 4) * LINE + at, load<f32>(single + at));
  }
}

/** Fills an example block with the `count` rows listed at `rows`. */
export function loadExamples(team: Team, examples: Examples, rows: usize, count: i32, block: usize): void {
  const targets = team.targetsIn(block);
  const weights = team.weightsIn(block);
  const plan = changetype<Plan>(team.lookups);
  encodeBlock(examples.inputEncoder, examples.inputCells, rows, count, team.lookups ? plan.dense : block);
  if (team.lookups) writeEntries(plan, block, vectorsFor(count));
  encodeBlock(examples.targetEncoder, examples.targetCells, rows, count, examples.outputOf ? weights : targets);
  if (examples.outputOf) spreadTargets(team, examples.outputOf, rows, count, weights, targets);
  for (let at: usize = 0; at < <usize>count * 4; at += 4) {
    store<f32>(weights + at, examples.weights ? load<f32>(examples.weights + load<usize>(rows + at) * 4) : 1);
  }
  team.finishBlock(block, count);
}
