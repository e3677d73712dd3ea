import { sum } from './arrays.js';
import type { Field } from './encoder.js';
import { outputCount } from './formula.js';
import { BLOCK_ROWS, LINE } from './heap.js';
import { placeLookupPlan } from './lookup-plan.js';
import { HEADS, type Head, linesOf, type Net, placeNet } from './net.js';
import type { TrainingHeap } from './training-heap.js';

/** Rows of examples, ready for a team to learn from or be scored on. */
export interface Feed {
  readonly count: number;
  readonly examples: number;
  readonly rows: number;
  /** Where all its blocks stay encoded, or 0 if each is encoded when it is used. */
  readonly blocks: number;
}

/** A feed that is read again and again in one order stays encoded, up to this size. */
const RESIDENT_BYTES = 2 ** 25;
/** Weights × rows between pauses: about a millisecond. */
const STINT = 5e6;

const paddedBytes = (net: Net): number => 16 * Math.ceil(net.weights.length / 4);

/** Nets that learn together, in a training heap. */
export class Team {
  readonly heap: TrainingHeap;
  readonly outputs: number;
  /** All the nets' weights, then their gradient and two more arrays for the optimiser: `bytes` each. */
  readonly weights: number;
  readonly bytes: number;
  readonly address: number;
  private readonly nets: readonly Net[];
  private readonly mean: number;
  private readonly block: number;
  private readonly blockBytes: number;
  private effort = 0;

  /** Given the `encoder`, first layers use look-ups where those are faster. They repay batches of 16 rows or more. */
  constructor(
    heap: TrainingHeap,
    nets: readonly Net[],
    shares: readonly number[],
    head: Head,
    lambda: number,
    encoder?: readonly Field[],
  ) {
    this.heap = heap;
    this.nets = nets;
    this.outputs = outputCount(nets[0]);
    this.bytes = sum(nets.map(paddedBytes));
    this.weights = heap.allocate(4 * this.bytes);
    const inputs = nets[0].sizes[0];
    this.blockBytes = (inputs + this.outputs + 2) * LINE;
    this.block = heap.reserve(this.blockBytes);

    const toDelta = sum(nets.map(linesOf)) * LINE;
    let line = heap.allocate(2 * toDelta);
    let weights = this.weights;
    const learners = nets.map((net, index) => {
      const learner = [placeNet(heap, net, weights), shares[index], line];
      for (const units of net.sizes.slice(1)) {
        heap.floats(line + units * LINE, BLOCK_ROWS).fill(1);
        line += (units + 1) * LINE;
      }
      weights += paddedBytes(net);
      return [...learner, line - (this.outputs + 1) * LINE];
    });
    this.mean = nets.length > 1 ? heap.allocate(this.outputs * LINE) : learners[0][3];
    const members = [heap.records('ifii', learners), nets.length];
    const fields = [inputs, this.outputs, HEADS.indexOf(head), lambda, this.mean, this.bytes, toDelta];
    const lookups = encoder ? placeLookupPlan(heap, encoder, nets) : 0;
    this.address = heap.records('iiiiifiiii', [[...members, ...fields, lookups]]);
  }

  /** `isFixed` promises that the rows are never shuffled, and are read in whole blocks from the first. */
  feed(examples: number, list: Uint32Array, isFixed: boolean): Feed {
    const { heap } = this;
    const feed = { count: list.length, examples, rows: heap.copyIn(list), blocks: 0 };
    const bytes = Math.ceil(list.length / BLOCK_ROWS) * this.blockBytes;
    if (!isFixed || bytes > RESIDENT_BYTES) return feed;
    const blocks = heap.reserve(bytes);
    for (let first = 0; first < list.length; first += BLOCK_ROWS) {
      this.encode(feed, first, list.length, blocks + (first / BLOCK_ROWS) * this.blockBytes);
    }
    return { ...feed, blocks };
  }

  /** Swaps a random choice of `count` rows, out of those from `first` on, to the places from `first` on. */
  draw(feed: Feed, first: number, count: number, seed: number): void {
    this.heap.kernels.drawToFront(feed.rows + 4 * first, feed.count - first, count, seed);
  }

  /** Adds `factor` × the gradient on one block: the rows from `first`, and before `end`. */
  learn(feed: Feed, first: number, end: number, factor: number): void {
    this.heap.kernels.learnBlock(this.address, this.load(feed, first, end), Math.min(BLOCK_ROWS, end - first), factor);
  }

  /** As `learn`, and returns `factor` × the loss that it differentiates. */
  learnWithLoss(feed: Feed, first: number, factor: number): number {
    const { kernels } = this.heap;
    const [block, count] = [this.load(feed, first, feed.count), Math.min(BLOCK_ROWS, feed.count - first)];
    kernels.learnBlock(this.address, block, count, factor);
    return factor * kernels.lossOfLearnt(this.address, block, count);
  }

  /** The mixture's summed loss on the block from `first`. Its answers go to those places in `answers`. */
  score(feed: Feed, first: number, answers: readonly Float32Array[] = []): number {
    const count = Math.min(BLOCK_ROWS, feed.count - first);
    const loss = this.heap.kernels.scoreBlock(this.address, this.load(feed, first, feed.count), count);
    const { f32 } = this.heap;
    for (let output = 0; output < answers.length; output++) {
      const [values, line] = [answers[output], (this.mean + output * LINE) >>> 2];
      for (let row = 0; row < count; row++) values[first + row] = f32[line + row];
    }
    return loss;
  }

  /** True once after each stint of work. */
  isDueAPause(): boolean {
    if (this.effort < STINT) return false;
    this.effort = 0;
    return true;
  }

  addDecay(strength: number): number {
    return this.heap.kernels.addDecay(this.address, strength);
  }

  shrinkFirstLayers(amount: number): void {
    this.heap.kernels.shrinkFirstLayers(this.address, amount);
  }

  /** Also clears the gradient. */
  stepAdam(rate: number): void {
    this.heap.kernels.adamStep(this.weights, this.bytes, rate);
  }

  /** Also clears the gradient. Each of a team of equal shares moves as far as it would alone. */
  stepDownhill(rate: number): void {
    const { weights, bytes } = this;
    this.heap.kernels.combine(weights, 1, weights, -rate * this.nets.length, weights + bytes, bytes);
    this.gradient().fill(0);
  }

  /** A view, valid until the heap next grows. */
  gradient(): Float32Array {
    return this.heap.floats(this.weights + this.bytes, this.bytes / 4);
  }

  clearGradient(): void {
    this.heap.bytes.fill(0, this.weights + this.bytes, this.weights + 2 * this.bytes);
  }

  snapshot(into: Float32Array = new Float32Array(this.bytes / 4)): Float32Array {
    const { f32 } = this.heap;
    for (let index = 0, at = this.weights >>> 2; index < into.length; index++) into[index] = f32[at + index];
    return into;
  }

  restore(snapshot: Float32Array): void {
    this.heap.f32.set(snapshot, this.weights / 4);
  }

  currentNets(): Net[] {
    let next = this.weights;
    return this.nets.map((net) => {
      const weights = this.heap.floats(next, net.weights.length).slice();
      next += paddedBytes(net);
      return { ...net, weights };
    });
  }

  private load(feed: Feed, first: number, end: number): number {
    this.effort += (this.bytes / 4 + 50) * Math.min(BLOCK_ROWS, end - first);
    if (feed.blocks) return feed.blocks + (first / BLOCK_ROWS) * this.blockBytes;
    this.encode(feed, first, end, this.block);
    return this.block;
  }

  private encode(feed: Feed, first: number, end: number, block: number): void {
    const count = Math.min(BLOCK_ROWS, end - first);
    this.heap.kernels.loadExamples(this.address, feed.examples, feed.rows + 4 * first, count, block);
  }
}
