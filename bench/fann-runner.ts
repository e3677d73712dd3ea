import { block, transposed } from './arrays.js';
import { checks } from './checks.js';
import { runIsolated } from './isolation.js';
import { type Layer, mergeMembers } from './nets.js';
import { makeProblem, type PredictProblem } from './problems.js';
import type { Measurement } from './timing.js';
import { specs, type Workload } from './workloads.js';

/** FANN keeps each unit's weights together, with its bias last. */
function byUnit({ inputs, outputs, weights, biases }: Layer): number[] {
  const flipped = transposed(weights, inputs, outputs);
  return [...biases].flatMap((bias, unit) => [...block(flipped, unit, inputs), bias]);
}

/** For the workloads that answer one row a call. */
export function fannRunner(program: string): (workload: Workload) => Measurement {
  return (workload) => {
    const problem = makeProblem(specs[workload]) as PredictProblem;
    const net = mergeMembers(problem.layers);
    const numbers = [problem.inputs, net[0].outputs, problem.rows, ...net.flatMap(byUnit), ...problem.x];
    const { runMs, answers } = JSON.parse(runIsolated([program], numbers.join(' ')));
    return { runMs, check: checks.predict(problem, answers) };
  };
}
