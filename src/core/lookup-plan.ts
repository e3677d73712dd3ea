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

const risesByOne = (low: number, high: number): boolean => Math.abs(high - low - 1) < 1e-6;

/** Whether `next` can be on only when `input` is wholly on, for ramps, or off, for levels. */
function continues(input: Input, next: Input): boolean {
  const [operation, offset, slope, low, high] = input;
  const [nextOperation, nextOffset, nextSlope, nextLow, nextHigh] = next;
  if (operation !== nextOperation || !risesByOne(low, high) || !risesByOne(nextLow, nextHigh)) return false;
  if (operation === 'equals') return nextOffset > offset && Math.max(low, nextLow) <= 0 && Math.min(high, nextHigh) > 0;
  const overlap = offset + high / slope - (nextOffset + nextLow / nextSlope);
  return operation === 'ramp' && Math.min(slope, nextSlope) > 0 && overlap * Math.max(slope, nextSlope) < 1e-3;
}

function runsOf(encoder: readonly Field[]): Run[] {
  const runs: Run[] = [];
  for (const { inputs } of encoder) {
    for (let start = 0, end = 1; start < inputs.length; start = end++) {
      while (end < inputs.length && continues(inputs[end - 1], inputs[end])) end++;
      const part = inputs.slice(start, end);
      const last = runs.at(-1);
      if (part.length >= SHORTEST)
        runs.push({ kind: part[0][0] === 'ramp' ? BINS : LEVELS, lows: part.map(([, , , low]) => low) });
      else if (last?.kind === PLAIN) last.lows.push(...part.map(() => 0));
      else runs.push({ kind: PLAIN, lows: part.map(() => 0) });
    }
  }
  return runs;
}

/** The plan, and the lines that a block's entries take. None where products are as fast or the widths do not suit. */
export function placeLookupPlan(
  heap: TrainingHeap,
  encoder: readonly Field[],
  nets: readonly Net[],
): [address: number, lines: number] | undefined {
  if (!nets.every(({ sizes }) => sizes.length > 2 && sizes[1] % 16 === 0)) return;
  const runs = runsOf(encoder);
  const inputs = inputCount(encoder);
  const entries = 1 + sum(runs.map(({ kind, lows }) => (kind === PLAIN ? lows.length : kind === BINS ? 2 : 1)));
  // An entry costs more than an input, and takes two of the lines that a block has for the inputs.
  if (2 * entries > inputs) return;
  const records = runs.map(({ kind, lows }) => [kind, lows.length, heap.copyIn(new Float32Array(lows)), sum(lows)]);
  const pitch = 4 * Math.max(...nets.map(({ sizes }) => sizes[1]));
  const scratch = [inputs * LINE, (inputs + 1 + runs.length) * pitch, 4 * pitch].map((size) => heap.reserve(size));
  return [heap.record(heap.records('iiif', records), runs.length, inputs, entries, ...scratch), 2 * entries];
}
