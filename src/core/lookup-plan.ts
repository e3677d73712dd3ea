// Finds the runs of inputs that a first layer can look up. See assembly/lookup-plan.ts.
import { sum } from './arrays.js';
import { type Field, type Input, inputCount } from './encoder.js';
import { LINE } from './heap.js';
import type { Net } from './net.js';
import type { TrainingHeap } from './training-heap.js';

const [PLAIN, BINS, LEVELS] = [0, 1, 2];
/** A shorter run costs less as plain inputs. */
const SHORTEST = 3;

interface Run {
  kind: number;
  lows: number[];
}

const risesByOne = ([, , , low, high]: Input): boolean => Math.abs(high - low - 1) < 1e-6;

/** Whether `next` can be on only when `input` is wholly on, for ramps, or off, for levels. */
function continues(input: Input, next: Input): boolean {
  if (input[0] !== next[0] || !risesByOne(input) || !risesByOne(next)) return false;
  if (input[0] === 'equals') return next[1] > input[1] && input[3] <= 0 && next[3] <= 0 && input[4] > 0 && next[4] > 0;
  const overlap = input[1] + input[4] / input[2] - (next[1] + next[3] / next[2]);
  return input[0] === 'ramp' && Math.min(input[2], next[2]) > 0 && overlap * Math.max(input[2], next[2]) < 1e-3;
}

function runsOf(encoder: readonly Field[]): Run[] {
  const runs: Run[] = [];
  for (const { inputs } of encoder) {
    for (let start = 0, end = 1; start < inputs.length; start = end++) {
      while (end < inputs.length && continues(inputs[end - 1], inputs[end])) end++;
      const part = inputs.slice(start, end);
      const last = runs.at(-1);
      if (part.length >= SHORTEST)
        runs.push({ kind: part[0][0] === 'ramp' ? BINS : LEVELS, lows: part.map((input) => input[3]) });
      else if (last?.kind === PLAIN) last.lows.push(...part.map(() => 0));
      else runs.push({ kind: PLAIN, lows: part.map(() => 0) });
    }
  }
  return runs;
}

/** The plan's address, or 0 where ordinary products are as fast or the nets' widths do not suit. */
export function placeLookupPlan(heap: TrainingHeap, encoder: readonly Field[], nets: readonly Net[]): number {
  if (!nets.every(({ sizes }) => sizes.length > 2 && sizes[1] % 16 === 0)) return 0;
  const runs = runsOf(encoder);
  const inputs = inputCount(encoder);
  const entries = 1 + sum(runs.map(({ kind, lows }) => [lows.length, 2, 1][kind]));
  // An entry costs more than an input, and takes two of the lines that a block has for the inputs.
  if (2 * entries > inputs) return 0;
  const records = runs.map(({ kind, lows }) => [kind, lows.length, heap.copyIn(new Float32Array(lows)), sum(lows)]);
  const pitch = 4 * Math.max(...nets.map(({ sizes }) => sizes[1]));
  const scratch = [inputs * LINE, (inputs + 1 + runs.length) * pitch, 4 * pitch].map((size) => heap.reserve(size));
  return heap.record(heap.records('iiif', records), runs.length, inputs, entries, ...scratch);
}
