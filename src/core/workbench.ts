import { indices } from './arrays.js';
import { type Cells, type Field, placeEncoder, writeRows } from './encoder.js';
import { trainingHeap } from './training-heap.js';

/** Cells, and how they become a net's inputs or targets. */
export interface Source {
  cells: Cells;
  encoder: readonly Field[];
}

/** What nets learn from. It is plain data, and never changes once a job has used it. */
export interface Examples {
  inputs: Source;
  targets: Source;
  /** A weight for each row; about 1 on average. */
  weights?: Float32Array;
  /** If given, each row has one target, for this output alone. */
  outputOf?: Uint32Array;
}

const ROWS_PER_WRITE = 256;

/** An instance for a run of jobs. Each array of examples is copied in once, however many jobs use it. */
export class Workbench {
  readonly heap = trainingHeap();
  private readonly placed = new WeakMap<object, number>();

  /** The address of the kernels' `Examples`. Call it before a job takes memory of its own. */
  place(examples: Examples): number {
    const { heap } = this;
    const { inputs, targets, weights, outputOf } = examples;
    return this.once(examples, () =>
      heap.record(
        ...[inputs, targets].flatMap(({ cells, encoder }) => [
          this.once(encoder, () => placeEncoder(heap, encoder, cells.length)),
          this.once(cells, () => this.placeCells(cells)),
        ]),
        ...[weights, outputOf].map((array) => (array ? this.once(array, () => heap.copyIn(array)) : 0)),
      ),
    );
  }

  private once(key: object, place: () => number): number {
    const address = this.placed.get(key) ?? place();
    this.placed.set(key, address);
    return address;
  }

  private placeCells(cells: Cells): number {
    const rows = indices(cells[0].length);
    const start = this.heap.reserve(rows.length * cells.length * 8);
    for (let first = 0; first < rows.length; first += ROWS_PER_WRITE) {
      writeRows(this.heap, start + first * cells.length * 8, cells, rows.subarray(first, first + ROWS_PER_WRITE));
    }
    return start;
  }
}
