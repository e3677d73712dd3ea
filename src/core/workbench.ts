import { indices } from './arrays.js';
import { type Cells, type Field, placeEncoder, writeRows } from './encoder.js';
import { trainingHeap } from './training-heap.js';
import { finish, type Work } from './work.js';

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

/** The cells from row `first` on, of a table with so many `rows`. */
export interface Piece {
  rows: number;
  first: number;
  piece: Cells;
}

const ROWS_PER_WRITE = 512;

/** An instance for a run of jobs. Each array of examples is copied in once, however many jobs use it. */
export class Workbench {
  readonly heap = trainingHeap();
  private readonly placed = new WeakMap<object, number>();

  /** The address of the kernels' `Examples`. Call it before a job takes memory of its own. */
  place(examples: Examples): number {
    return this.placed.get(examples) ?? finish(this.placing(examples));
  }

  /** As `place`, with pauses. */
  *placing(examples: Examples): Work<number> {
    const { heap, placed } = this;
    const { inputs, targets, weights, outputOf } = examples;
    const known = placed.get(examples);
    if (known) return known;
    const fields: number[] = [];
    for (const { cells, encoder } of [inputs, targets]) {
      fields.push(placeEncoder(heap, encoder, cells.length), placed.get(cells) ?? (yield* this.#placeCells(cells)));
    }
    for (const array of [weights, outputOf]) {
      fields.push(array ? (placed.get(array) ?? this.#remember(array, heap.copyIn(array))) : 0);
    }
    return this.#remember(examples, heap.record(...fields));
  }

  /** Copies in some rows of the cells that `key` stands for, so that they need never be whole elsewhere. */
  receive(key: Cells, { rows, first, piece }: Piece): void {
    const rowBytes = piece.length * 8;
    const start = this.placed.get(key) ?? this.#remember(key, this.heap.reserve(rows * rowBytes));
    writeRows(this.heap, start + first * rowBytes, piece, indices(piece[0].length));
  }

  #remember(key: object, address: number): number {
    this.placed.set(key, address);
    return address;
  }

  *#placeCells(cells: Cells): Work<number> {
    const rows = cells[0].length;
    for (let first = 0; first < rows; first += ROWS_PER_WRITE) {
      const piece = cells.map((values) => values.subarray(first, first + ROWS_PER_WRITE));
      this.receive(cells, { rows, first, piece });
      yield 0;
    }
    return this.placed.get(cells) ?? 0;
  }
}
