/** The work that every contender does, and how fast nonet must do it. */

import type { Activation } from './nets.js';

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

export interface EnsembleShape {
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

export interface VectorShape {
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

export function batchCount({ rows, batchSize }: TrainSpec): number {
  return Math.floor(rows / batchSize);
}

/** Times are per call, and only the row-by-row workloads make several calls in a run. */
export function callsPerRun(spec: Spec): number {
  return spec.kind === 'predict' && spec.rowByRow ? spec.rows : 1;
}
