import type { Team } from './team.js';

const VERDICTS = ['try again', 'accepted', 'stuck'] as const;
/** The size of the fields of `Search`, in assembly/line-search.ts, that start as zero. */
const STATE_BYTES = 96;

/** L-BFGS or conjugate gradient on a team's weights. Before each call, compute the loss and gradient at them. */
export class LineSearch {
  readonly #address: number;
  readonly #iterate: (search: number, loss: number) => number;
  readonly #judgeStep: (search: number, loss: number) => number;

  constructor({ heap, weights, bytes }: Team, method: 'lbfgs' | 'cg') {
    const { kernels } = heap;
    const memory = method === 'lbfgs' ? kernels.LBFGS_MEMORY.value : 0;
    const fields = [
      bytes,
      weights,
      weights + bytes,
      heap.allocate((3 + 2 * memory) * bytes),
      heap.allocate(16 * memory),
    ];
    this.#address = heap.allocate(4 * fields.length + STATE_BYTES);
    heap.u32.set(fields, this.#address / 4);
    this.#iterate = method === 'lbfgs' ? kernels.lbfgsIteration : kernels.conjugateIteration;
    this.#judgeStep = kernels.judgeStep;
  }

  /** Moves the weights to a first trial in a new direction. False if no direction leads down. */
  start(loss: number): boolean {
    return this.#iterate(this.#address, loss) === 1;
  }

  /** On 'try again' the weights have moved to the next trial; on 'stuck', back to the best one. */
  judge(loss: number): (typeof VERDICTS)[number] {
    return VERDICTS[this.#judgeStep(this.#address, loss)];
  }
}
