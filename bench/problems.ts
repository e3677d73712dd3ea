/** The seeded data of each workload. All float32 and row-major. */

import { block } from './arrays.js';
import type { Layer } from './nets.js';
import type {
  DistancesSpec,
  EnsembleShape,
  KmeansSpec,
  PredictSpec,
  Spec,
  TrainSpec,
  VectorShape,
} from './workloads.js';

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

/** The rows that one member trains on. */
export function rowsOf({ x, y, rows, inputs, ownRows }: TrainProblem, member: number) {
  return ownRows ? { x: block(x, member, rows * inputs), y: block(y, member, rows) } : { x, y };
}
