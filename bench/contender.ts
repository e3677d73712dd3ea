import type { TrainedEnsemble } from './checks.js';
import type { DistancesProblem, KmeansProblem, PredictProblem, TrainProblem } from './problems.js';

export type Awaitable<T> = T | Promise<T>;

/** The timed part. It runs many times and must do all of its work each time. */
export type Job<Result> = () => Awaitable<Result>;

/** The ensemble's average output for each row of `x`. For a single row it may be a bare number. */
export type Predictor = (x: Float32Array, rows: number) => Awaitable<ArrayLike<number> | number>;

/** Does the untimed set-up and returns the function to time, or undefined to leave the workload out. */
type Prepare<Problem, Timed> = (problem: Problem) => Awaitable<Timed | undefined>;

/** The default export of an adapter. A missing method leaves out all workloads of that kind. */
export interface Contender {
  /** Timed from arrays in to trained weights out. */
  train?: Prepare<TrainProblem, Job<TrainedEnsemble>>;
  predict?: Prepare<PredictProblem, Predictor>;
  /** Gives the whole matrix, [row][centre]. */
  distances?: Prepare<DistancesProblem, Job<ArrayLike<number>>>;
  /** Gives the final centres, [centre][length]. */
  kmeans?: Prepare<KmeansProblem, Job<ArrayLike<number>>>;
}
