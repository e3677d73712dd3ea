import { type Workload, workloads } from './workloads.js';

export interface CondaEnvironment {
  name: string;
  packages: string[];
}

export interface Entrant {
  name: string;
  role: 'subject' | 'javascript-peer' | 'native-peer';
  /** Relative to this folder. */
  adapter: string;
  workloads: Workload[];
  /** Whether its training ignores the problem's starting weights. */
  ownStartingWeights?: boolean;
  /** Where a Python adapter runs. */
  environment?: CondaEnvironment;
}

const jaxEnvironment = { name: 'jax', packages: ['python=3.12', 'jax=0.10.2', 'jaxlib=0.10.2=cpu*'] };
export const sklearnEnvironment = { name: 'sklearn', packages: ['python=3.12', 'numpy=2.5.4', 'scikit-learn=1.9.1'] };

/** A JavaScript peer runs only where it is the fastest one or near it. */
export const roster: Entrant[] = [
  { name: 'nonet', role: 'subject', adapter: 'nonet.ts', workloads, ownStartingWeights: true },
  {
    name: 'tfjs-wasm',
    role: 'javascript-peer',
    adapter: 'peers/tfjs-wasm.ts',
    workloads: workloads.filter((workload) => workload !== 'predict-one-3'),
  },
  {
    name: 'jax-js',
    role: 'javascript-peer',
    adapter: 'peers/jax-js.ts',
    workloads: ['train-tasks', 'train-medium', 'distances', 'distances-pairs', 'kmeans'],
  },
  {
    name: 'ort-web',
    role: 'javascript-peer',
    adapter: 'peers/ort-web.ts',
    workloads: ['predict-one', 'distances', 'distances-pairs'],
  },
  { name: 'brain', role: 'javascript-peer', adapter: 'peers/brain.ts', workloads: ['predict-one-3'] },
  { name: 'jax', role: 'native-peer', adapter: 'peers/python/jax_adapter.py', workloads, environment: jaxEnvironment },
  {
    name: 'scikit-learn',
    role: 'native-peer',
    adapter: 'peers/python/sklearn_adapter.py',
    workloads,
    ownStartingWeights: true,
    environment: sklearnEnvironment,
  },
  {
    name: 'numpy',
    role: 'native-peer',
    adapter: 'peers/python/numpy_adapter.py',
    workloads: ['predict-one', 'predict-one-3'],
    environment: sklearnEnvironment,
  },
  { name: 'fann', role: 'native-peer', adapter: 'peers/fann-predict.c', workloads: ['predict-one', 'predict-one-3'] },
];
