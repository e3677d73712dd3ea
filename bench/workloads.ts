/** The work that every contender does: sizes, seeded data and a check of the result. All float32 and row-major. */

import { mean, times } from '../src/core/arrays.js';
import { block } from './arrays.js';
import { type Activation, type Layer, referencePrediction, splitMembers } from './nets.js';

interface Expectations {
  /** The check value of a correct result. */
  expected: number;
  /** The relative error allowed in the check value, where rounding needs more than the default. */
  tolerance?: number;
  /** How many times as fast nonet must be as the fastest peer of each kind. */
  targets: { 'javascript-peer'?: number; 'native-peer'?: number };
  /** Timed once, from the start of a new process. */
  isCold?: boolean;
}

interface EnsembleShape {
  members: number;
  /** The width of each layer, inputs first. The output is linear. */
  sizes: readonly number[];
  activation: Activation;
}

/**
 * Each member minimises the mean squared error of its batch with Adam (0.9, 0.999, 1e-8, bias-corrected), without
 * shuffling, weight decay or early stopping. Rows that do not fill a batch are left over.
 */
export interface TrainSpec extends EnsembleShape, Expectations {
  kind: 'train';
  /** Per member. */
  rows: number;
  /** Whether member m has the m-th block of rows to itself. Otherwise all members see the same rows. */
  ownRows: boolean;
  batchSize: number;
  epochs: number;
  learningRate: number;
}

/** The average output of the untrained members. */
export interface PredictSpec extends EnsembleShape, Expectations {
  kind: 'predict';
  rows: number;
  rowByRow: boolean;
}

interface VectorShape {
  rows: number;
  length: number;
  /** The centres are the first vectors. */
  centreCount: number;
}

/** Squared distances from every vector to every centre. */
export interface DistancesSpec extends VectorShape, Expectations {
  kind: 'distances';
  allPairs: boolean;
}

/** Lloyd's algorithm. */
export interface KmeansSpec extends VectorShape, Expectations {
  kind: 'kmeans';
  iterations: number;
}

export type Spec = TrainSpec | PredictSpec | DistancesSpec | KmeansSpec;

const paperNets = { members: 50, sizes: [13, 14, 1], activation: 'tanh' } as const;
const mediumNets = { members: 16, sizes: [32, 64, 64, 1], activation: 'relu' } as const;
const trainPaper = {
  kind: 'train',
  ...paperNets,
  rows: 337,
  ownRows: false,
  batchSize: 337,
  epochs: 200,
  learningRate: 0.01,
  expected: 0.0093475,
} as const;
const vectorSet = { rows: 1000, length: 2000 };

export const specs = {
  'train-paper': { ...trainPaper, targets: { 'javascript-peer': 6 } },
  'train-paper-cold': { ...trainPaper, isCold: true, targets: { 'native-peer': 5 } },
  'train-tasks': {
    kind: 'train',
    members: 343,
    sizes: [13, 2, 1],
    activation: 'tanh',
    rows: 104,
    ownRows: true,
    batchSize: 104,
    epochs: 200,
    learningRate: 0.01,
    expected: 0.010814,
    targets: { 'javascript-peer': 25, 'native-peer': 1.3 },
  },
  'train-medium': {
    kind: 'train',
    ...mediumNets,
    rows: 20_000,
    ownRows: false,
    batchSize: 256,
    epochs: 5,
    learningRate: 0.001,
    expected: 0.01473,
    tolerance: 1e-3,
    targets: { 'javascript-peer': 3.8 },
  },
  'predict-one': {
    kind: 'predict',
    ...paperNets,
    rows: 1000,
    rowByRow: true,
    expected: 0.00663022,
    targets: { 'javascript-peer': 6, 'native-peer': 2.5 },
  },
  'predict-one-3': {
    kind: 'predict',
    ...paperNets,
    members: 3,
    rows: 1000,
    rowByRow: true,
    expected: 0.0880861,
    targets: { 'javascript-peer': 6, 'native-peer': 2.5 },
  },
  'predict-batch': {
    kind: 'predict',
    ...paperNets,
    rows: 100_000,
    rowByRow: false,
    expected: 0.00679162,
    targets: { 'javascript-peer': 2 },
  },
  'predict-batch-medium': {
    kind: 'predict',
    ...mediumNets,
    rows: 20_000,
    rowByRow: false,
    expected: 0.00580761,
    targets: { 'javascript-peer': 1.5 },
  },
  distances: {
    kind: 'distances',
    ...vectorSet,
    centreCount: 32,
    allPairs: false,
    expected: 2658.53,
    targets: { 'javascript-peer': 1.2 },
  },
  'distances-pairs': {
    kind: 'distances',
    ...vectorSet,
    centreCount: 1000,
    allPairs: true,
    expected: 2603.29,
    targets: { 'javascript-peer': 2 },
  },
  kmeans: {
    kind: 'kmeans',
    ...vectorSet,
    centreCount: 8,
    iterations: 20,
    expected: 744.784,
    targets: { 'javascript-peer': 2 },
  },
} satisfies Record<string, Spec>;

export type Workload = keyof typeof specs;

export const workloads = Object.keys(specs) as Workload[];

interface EnsembleData {
  inputs: number;
  /** [row][input] */
  x: Float32Array;
  y: Float32Array;
  /** The weights of all members: the start of training, and what prediction uses. */
  layers: Layer[];
}

interface VectorData {
  vectors: Float32Array;
  centres: Float32Array;
}

export type TrainProblem = TrainSpec & EnsembleData;
export type PredictProblem = PredictSpec & EnsembleData;
export type DistancesProblem = DistancesSpec & VectorData;
export type KmeansProblem = KmeansSpec & VectorData;
export type Problem = TrainProblem | PredictProblem | DistancesProblem | KmeansProblem;

/** `count` values in [-scale, scale). Each depends only on the seed and its index. */
function uniform(seed: number, count: number, scale = 1): Float32Array {
  return new Float32Array(count).map((_, index) => {
    let hash = (index + Math.imul(seed, 0x9e3779b9)) | 0;
    hash = Math.imul(hash ^ (hash >>> 16), 0x7feb352d);
    hash = Math.imul(hash ^ (hash >>> 15), 0x846ca68b);
    return (((hash ^ (hash >>> 16)) >>> 8) / 2 ** 23 - 1) * scale;
  });
}

function makeEnsembleData({ members, sizes }: EnsembleShape, rows: number): EnsembleData {
  const x = uniform(1, rows * sizes[0]);
  const y = uniform(2, rows, 0.05).map((noise, row) => {
    const [first, second, third] = block(x, row, sizes[0]);
    return 0.5 + 0.25 * Math.sin(3 * first) + 0.15 * second * third + noise;
  });
  const layers = sizes.slice(1).map((outputs, depth) => {
    const inputs = sizes[depth];
    const weights = uniform(10 + depth, members * inputs * outputs, Math.sqrt(6 / (inputs + outputs)));
    return { inputs, outputs, weights, biases: uniform(20 + depth, members * outputs, 0.1) };
  });
  return { inputs: sizes[0], x, y, layers };
}

/** A noisy matrix of low rank, which keeps k-means moving through all its iterations. */
function makeVectorData({ rows, length, centreCount }: VectorShape): VectorData {
  const rank = 6;
  const latent = uniform(3, rows * rank);
  const basis = uniform(4, rank * length);
  const vectors = uniform(5, rows * length, 0.1).map((noise, index) => {
    const row = Math.floor(index / length);
    let value = noise;
    for (let axis = 0; axis < rank; axis++)
      value += latent[row * rank + axis] * basis[axis * length + (index % length)];
    return value;
  });
  return { vectors, centres: vectors.slice(0, centreCount * length) };
}

/** The spec together with its data. */
export function makeProblem(spec: Spec): Problem {
  if (spec.kind === 'distances' || spec.kind === 'kmeans') return { ...spec, ...makeVectorData(spec) };
  const rowSets = spec.kind === 'train' && spec.ownRows ? spec.members : 1;
  return { ...spec, ...makeEnsembleData(spec, rowSets * spec.rows) };
}

export function batchCount({ rows, batchSize }: TrainSpec): number {
  return Math.floor(rows / batchSize);
}

/** The rows that one member trains on. */
export function rowsOf({ x, y, rows, inputs, ownRows }: TrainProblem, member: number) {
  return ownRows ? { x: block(x, member, rows * inputs), y: block(y, member, rows) } : { x, y };
}

/** Times are per call, and only the row-by-row workloads make several calls in a run. */
export function callsPerRun(spec: Spec): number {
  return spec.kind === 'predict' && spec.rowByRow ? spec.rows : 1;
}

export type RowPredictor = (row: Float32Array) => number;

/** The layers of the whole ensemble, or one entry per member: its layers, or its prediction for a row. */
export type TrainedEnsemble = { layers: Layer[] } | (Layer[] | RowPredictor)[];

const CHECKED_TRAINING_ROWS = 500;

/** From a result to its check value, in float64. */
export const checks = {
  /** The members' mean squared error on their first rows. */
  train(problem: TrainProblem, trained: TrainedEnsemble): number {
    const nets = Array.isArray(trained) ? trained : splitMembers(trained.layers);
    if (nets.length !== problem.members) throw new Error(`expected ${problem.members} members, got ${nets.length}`);
    const errors = nets.flatMap((net, member) => {
      const { x, y } = rowsOf(problem, member);
      const predict: RowPredictor =
        typeof net === 'function' ? net : (row) => referencePrediction(net, problem.activation, row);
      return times(
        Math.min(problem.rows, CHECKED_TRAINING_ROWS),
        (row) => predict(block(x, row, problem.inputs)) - y[row],
      );
    });
    return mean(errors.map((error) => error ** 2));
  },

  /** The mean squared output. */
  predict({ rows }: PredictProblem, outputs: ArrayLike<number>): number {
    return mean(times(rows, (row) => outputs[row] ** 2));
  },

  /** The mean entry. */
  distances({ rows, centreCount }: DistancesProblem, matrix: ArrayLike<number>): number {
    return mean(times(rows * centreCount, (index) => matrix[index]));
  },

  /** The mean squared distance to the nearest centre. */
  kmeans({ vectors, rows, length, centreCount }: KmeansProblem, centres: ArrayLike<number>): number {
    const distance = (row: number, centre: number) =>
      block(vectors, row, length).reduce(
        (total, value, axis) => total + (value - centres[centre * length + axis]) ** 2,
        0,
      );
    return mean(times(rows, (row) => Math.min(...times(centreCount, (centre) => distance(row, centre)))));
  },
};

const DEFAULT_TOLERANCE = 1e-4;
const OWN_START_TOLERANCE = 0.25;

/** The relative error allowed in a check value. Training from other starting weights only ends near the same loss. */
export function toleranceOf(spec: Spec, ownStartingWeights: boolean): number {
  return spec.kind === 'train' && ownStartingWeights ? OWN_START_TOLERANCE : (spec.tolerance ?? DEFAULT_TOLERANCE);
}
