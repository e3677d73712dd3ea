import { type TrainingKernels, trainingHeap } from './training-heap.js';

let kernels: TrainingKernels | undefined;

/** A seeded stream of random numbers, the same on every engine. */
export class Random {
  private readonly key: number;
  private readonly bits: TrainingKernels['randomBits'];
  private counter = 0;

  constructor(seed: number) {
    kernels ??= trainingHeap().kernels;
    this.bits = kernels.randomBits;
    this.key = seed;
  }

  /** 32 random bits, fit to seed another stream. */
  seed(): number {
    return this.bits(this.key, this.counter++) >>> 0;
  }

  /** A stream that later draws from this one do not disturb. */
  fork(): Random {
    return new Random(this.seed());
  }

  /** From 0 up to, but not including, 1. */
  uniform(): number {
    return this.seed() / 2 ** 32;
  }

  below(count: number): number {
    return Math.floor(this.uniform() * count);
  }

  /** Mean 0, variance 1 and nearly normal: the sum of three uniform numbers. */
  bell(): number {
    const bits = this.seed();
    return ((bits & 1023) + ((bits >>> 10) & 1023) + ((bits >>> 20) & 1023) - 1534.5) / 512;
  }

  /** In place. */
  shuffle<T extends { length: number; [index: number]: unknown }>(list: T): T {
    for (let index = list.length - 1; index > 0; index--) {
      const other = this.below(index + 1);
      const value = list[other];
      list[other] = list[index];
      list[index] = value;
    }
    return list;
  }
}
