import { indices } from './arrays.js';
import { cache, type RuntimeKernels } from './cache.js';
import { type Cells, inputCount, placeEncoder, writeRows } from './encoder.js';
import type { Formula } from './formula.js';
import { BLOCK_ROWS, type Heap, LINE } from './heap.js';
import type { Matrix } from './matrix.js';
import { areAlike, HEADS, linesOf, placeNet } from './net.js';

/** The cache starts again, as a new generation, when it holds this much. */
const CACHE_BYTES = 2 ** 26;
let generation = 0;

/** Evaluates a formula. It holds nothing that needs to be freed. Mixtures and nets are placed as they are first used. */
export class Predictor {
  readonly outputs: number;
  readonly #formula: Formula;
  readonly #heap: Heap<RuntimeKernels>;
  readonly #answer: Float64Array;
  readonly #lines: number;
  // Addresses in the heap, which hold for one generation. `place` sets them.
  declare model: number;
  declare scratch: number;
  #rowAreas!: number[];
  #mixtures!: number[];
  #nets!: number[];
  #generation?: number;

  /** A `heap` of the caller's own is never reset, so what is placed there can be copied into a standalone module. */
  constructor(formula: Formula, heap = cache()) {
    this.#heap = heap;
    this.#formula = formula;
    this.outputs = formula.floors.length;
    this.#answer = new Float64Array(this.outputs);
    this.#lines = formula.nets.reduce((most, net) => Math.max(most, linesOf(net)), 0);
  }

  /** The answer or, `asVariance`, the nets' variance in their own units. The result is overwritten by the next call. */
  answerRow(cells: Float64Array, mixture: number, asVariance = false): Float64Array {
    const mixtureAt = this.place(mixture);
    const answer = this.#answer;
    const { f64, kernels } = this.#heap;
    f64.set(cells, this.#rowAreas[0] >>> 3);
    kernels.predictRow(this.model, mixtureAt, this.scratch, asVariance);
    const at = (this.#rowAreas[1] >>> 3) + (asVariance ? answer.length : 0);
    for (let output = 0; output < answer.length; output++) answer[output] = f64[at + output];
    return answer;
  }

  /**
   * Writes the answers to the listed `rows` at those rows of `answers`, an array for each output.
   * `variances` gets the variance across the nets, in the nets' own units. A matrix's `rows` must be consecutive.
   */
  answerRows(cells: Cells | Matrix, rows: Uint32Array, mixture: number, answers: Cells, variances: Cells = []): void {
    const mixtureAt = this.place(mixture);
    const heap = this.#heap;
    const { cells: width, encoder } = this.#formula;
    const moments = 2 * this.outputs;
    const { top } = heap;
    // The lines in each area of a `BlockScratch`. Those of float64 count double.
    const areas = [2 * width, 2 * moments, inputCount(encoder), this.#lines, moments].map((lines) =>
      heap.reserve(lines * LINE),
    );
    const scratch = heap.record(...areas, heap.copyIn(indices(BLOCK_ROWS)));
    const { f64, kernels } = heap;
    for (let first = 0; first < rows.length; first += BLOCK_ROWS) {
      const block = rows.subarray(first, first + BLOCK_ROWS);
      const start = block[0] * width;
      if ('data' in cells) f64.set(cells.data.subarray(start, start + BLOCK_ROWS * width), areas[0] >>> 3);
      else writeRows(heap, areas[0], cells, block);
      kernels.predictBlock(this.model, mixtureAt, scratch, block.length, variances.length > 0);
      [...answers, ...variances].forEach((values, moment) => {
        const at = (areas[1] >>> 3) + moment;
        for (let index = 0; index < block.length; index++) values[block[index]] = f64[at + index * moments];
      });
    }
    heap.top = top;
  }

  /** The mixture's address. */
  place(mixture: number): number {
    return (this.#generation === generation && this.#mixtures[mixture]) || this.#placeMixture(mixture);
  }

  #placeMixture(mixture: number): number {
    const heap = this.#heap;
    const formula = this.#formula;
    if (heap === cache() && heap.top > CACHE_BYTES) {
      heap.top = heap.kernels.heapBase.value;
      generation++;
    }
    if (this.#generation !== generation) this.#placeModel(heap, formula);
    const { nets, shares, shifts, scales, cellUnits } = formula.mixtures[mixture];
    const members = nets.map((net, index) => {
      this.#nets[net] ??= placeNet(heap, formula.nets[net]);
      return [this.#nets[net], shares[index]];
    });
    const shapeChanges = nets.map((net, index) => +!areAlike(formula.nets[net], formula.nets[nets[index - 1]]));
    const arrays = [shifts, scales, cellUnits?.flat(), shapeChanges].map((values) =>
      values ? heap.copyIn(Float64Array.from(values)) : 0,
    );
    this.#mixtures[mixture] = heap.record(heap.records('if', members), nets.length, ...arrays);
    return this.#mixtures[mixture];
  }

  #placeModel(heap: Heap<RuntimeKernels>, { cells, encoder, nets, head, terms, floors }: Formula): void {
    const outputs = floors.length;
    const termFields = terms.map(({ cell, ramp, values }) => {
      const valuesAt = heap.copyIn(Float64Array.from(values.flat()));
      return [...(ramp ?? [0, 0]), cell * 8, ramp ? 0 : values.length, valuesAt, 0];
    });
    this.model = heap.record(
      placeEncoder(heap, encoder, cells),
      outputs,
      HEADS.indexOf(head),
      heap.copyIn(Float64Array.from(floors, (floor) => floor ?? -Infinity)),
      heap.records('ddiiii', termFields),
      heap.top,
    );
    // The floats in each area of a `RowScratch`. Padding at most doubles a net's lines.
    const units = 2 * this.#lines * Math.min(BLOCK_ROWS, nets.length);
    this.#rowAreas = [2 * cells, 4 * outputs, inputCount(encoder), units, outputs * BLOCK_ROWS].map((floats) =>
      heap.allocate(floats * 4),
    );
    this.scratch = heap.record(...this.#rowAreas);
    this.#mixtures = [];
    this.#nets = [];
    this.#generation = generation;
  }
}
