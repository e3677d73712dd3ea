// An ensemble, and the smaller models that are made from it.
import { compress, evaluate, type Model, type Scores, type TrainOptions } from '../index.js';
import type { Source } from './source.js';

const FEWER_NETS = [1, 2, 3, 5, 8];

export type Watch = Pick<TrainOptions, 'signal' | 'onProgress'>;

export interface Rung {
  model: Model;
  file: Uint8Array;
  /** On the test rows. */
  scores: Scores;
}

export class Ladder {
  readonly ensemble: Rung;
  readonly source: Source;
  /** The numbers of nets on offer. The last is the ensemble's. */
  readonly counts: number[];
  readonly rungs = new Map<number, Rung>();

  constructor(model: Model, source: Source) {
    const { nets } = model.info;
    this.source = source;
    this.counts = [...FEWER_NETS.filter((count) => count < nets), nets];
    this.ensemble = this.add(nets, model);
  }

  /** The count to make next: the wanted one, or else the smallest that is missing. */
  next(wanted: number): number | undefined {
    return [wanted, ...this.counts].find((count) => !this.rungs.has(count));
  }

  async make(nets: number, watch: Watch): Promise<void> {
    this.add(nets, await compress(this.ensemble.model, this.source.training, { nets, ...watch }));
  }

  private add(count: number, model: Model): Rung {
    const rung = { model, file: model.save(), scores: evaluate(model, this.source.test) };
    this.rungs.set(count, rung);
    return rung;
  }
}
