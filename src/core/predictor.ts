import { indices } from './arrays.js';
import { type Cells, inputCount, placeEncoder, writeRows } from './encoder.js';
import type { Formula } from './formula.js';
import { runtimeWasm } from './generated/runtime.js';
import { BLOCK_ROWS, Heap, type Kernels, LINE } from './heap.js';
import { HEADS, linesOf, placeNet } from './net.js';
import { lazyModule } from './wasm.js';

export interface RuntimeKernels extends Kernels {
  predictRow(model: number, mixture: number, scratch: number): void;
  predictBlock(model: number, mixture: number, scratch: number, count: number, withVariance: boolean): void;
}

/** All models share one instance as a cache, which starts again when it holds this much. */
const CACHE_BYTES = 2 ** 26;
const runtimeModule = lazyModule(runtimeWasm);
let shared: Heap<RuntimeKernels> | undefined;
let generation = 0;

function cache(): Heap<RuntimeKernels> {
  shared ??= new Heap(new WebAssembly.Instance(runtimeModule()));
  return shared;
}

/** In float32 precision, and the same on every engine, which `Math.exp` and `Math.log` are not. */
export const exp = (x: number): number => cache().kernels.exp(x);
export const log = (x: number): number => cache().kernels.log(x);

/** Where a formula is in the cache. Mixtures and their nets are copied in as they are first used. */
interface Placed {
  generation: number;
  model: number;
  rowScratch: number;
  row: number;
  answer: number;
  mixtures: number[];
  nets: number[];
}

/** Evaluates a formula. It holds nothing that needs to be freed. */
export class Predictor {
  readonly outputs: number;
  readonly #formula: Formula;
  readonly #heap: Heap<RuntimeKernels>;
  readonly #answer: Float64Array;
  readonly #lines: number;
  #placed: Placed | undefined;

  /** A `heap` of the caller's own is never reset, so what is placed there can be copied into a standalone module. */
  constructor(formula: Formula, heap = cache()) {
    this.#heap = heap;
    this.#formula = formula;
    this.outputs = formula.floors.length;
    this.#answer = new Float64Array(this.outputs);
    this.#lines = formula.nets.reduce((most, net) => Math.max(most, linesOf(net)), 0);
  }

  /** The result is overwritten by the next call. */
  answerRow(cells: Float64Array, mixture: number): Float64Array {
    const placed = this.place(mixture);
    const answer = this.#answer;
    const heap = this.#heap;
    const { f64 } = heap;
    f64.set(cells, placed.row >>> 3);
    heap.kernels.predictRow(placed.model, placed.mixtures[mixture], placed.rowScratch);
    for (let output = 0, at = placed.answer >>> 3; output < answer.length; output++) answer[output] = f64[at + output];
    return answer;
  }

  /**
   * Writes the answers to the listed `rows` at those rows of `answers`, an array for each output.
   * `variances` gets the variance across the nets, in the nets' own units.
   */
  answerRows(cells: Cells, rows: Uint32Array, mixture: number, answers: Cells, variances?: Cells): void {
    const placed = this.place(mixture);
    const heap = this.#heap;
    const outputs = this.outputs;
    const { top } = heap;
    const [scratch, cellsAt, moments, answersAt] = this.blockScratch(rows.length);
    const { f32, f64 } = heap;
    for (let first = 0; first < rows.length; first += BLOCK_ROWS) {
      const block = rows.subarray(first, first + BLOCK_ROWS);
      writeRows(heap, cellsAt, cells, block);
      heap.kernels.predictBlock(placed.model, placed.mixtures[mixture], scratch, block.length, !!variances);
      for (let output = 0; output < outputs; output++) {
        const [answerAt, varianceAt] = [(answersAt >>> 3) + output, (moments + (outputs + output) * LINE) >>> 2];
        for (let index = 0; index < block.length; index++) {
          answers[output][block[index]] = f64[answerAt + index * outputs];
          if (variances) variances[output][block[index]] = f32[varianceAt + index];
        }
      }
    }
    heap.top = top;
  }

  blockScratch(rows: number): [scratch: number, cellsAt: number, moments: number, answersAt: number] {
    const heap = this.#heap;
    const outputs = this.outputs;
    const cellsAt = heap.reserve(BLOCK_ROWS * this.#formula.cells * 8);
    const order = heap.copyIn(indices(Math.min(BLOCK_ROWS, rows)));
    const inputs = heap.reserve(inputCount(this.#formula.encoder) * LINE);
    const moments = heap.reserve(2 * outputs * LINE);
    const answersAt = heap.reserve(BLOCK_ROWS * outputs * 8);
    const scratch = heap.record(cellsAt, order, inputs, heap.reserve(this.#lines * LINE), moments, answersAt);
    return [scratch, cellsAt, moments, answersAt];
  }

  place(mixture: number): Placed {
    const placed = this.#placed;
    return placed?.generation === generation && placed.mixtures[mixture] ? placed : this.#placeMixture(mixture);
  }

  #placeMixture(mixture: number): Placed {
    const heap = this.#heap;
    const formula = this.#formula;
    if (heap === shared && heap.top > CACHE_BYTES) {
      heap.top = heap.kernels.heapBase.value;
      generation++;
    }
    if (this.#placed?.generation !== generation) this.#placed = this.#placeModel();
    const placed = this.#placed;
    const { nets, shares, shifts, scales, cellUnits } = formula.mixtures[mixture];
    const members = nets.map((net, index) => {
      placed.nets[net] ??= placeNet(heap, formula.nets[net]);
      return [placed.nets[net], shares[index]];
    });
    const units = [shifts, scales, cellUnits?.flat()].map((values) =>
      values ? heap.copyIn(Float64Array.from(values)) : 0,
    );
    placed.mixtures[mixture] = heap.record(heap.records('if', members), nets.length, ...units);
    return placed;
  }

  #placeModel(): Placed {
    const heap = this.#heap;
    const formula = this.#formula;
    const outputs = this.outputs;
    const inputs = inputCount(formula.encoder);
    const encoder = placeEncoder(heap, formula.encoder, formula.cells);
    const floors = heap.copyIn(Float64Array.from(formula.floors, (floor) => floor ?? -Infinity));
    const terms = formula.terms.map(({ cell, ramp, values }) => {
      return [
        ...(ramp ?? [0, 0]),
        cell * 8,
        ramp ? 0 : values.length,
        heap.copyIn(Float64Array.from(values.flat())),
        0,
      ];
    });
    const head = HEADS.indexOf(formula.head);
    const model = heap.record(encoder, inputs, outputs, head, floors, heap.records('ddiiii', terms), heap.top);

    const widest = formula.nets.reduce((most, { sizes }) => Math.max(most, ...sizes.slice(1)), 0);
    const slot = 64 * Math.ceil(widest / 16);
    const slots = slot * Math.min(BLOCK_ROWS, formula.nets.length);
    const areas = [formula.cells * 8, outputs * 8, inputs * 4, slots, slots].map((size) => heap.allocate(size));
    const rowScratch = heap.record(...areas, slot, heap.allocate(outputs * LINE));
    return { generation, model, rowScratch, row: areas[0], answer: areas[1], mixtures: [], nets: [] };
  }
}
