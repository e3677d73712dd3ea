/** Runs the entrants one after another and keeps each one's best time. */

import { toleranceOf } from './checks.js';
import { fannRunner } from './fann-runner.js';
import { formatTime } from './format.js';
import { compileWithFann, installJavaScriptPeers, installPython, MissingInstaller } from './install.js';
import { nodeRunner, peakGflops } from './node-runner.js';
import { pythonRunner } from './python-runner.js';
import type { Entrant } from './roster.js';
import type { Measurement } from './timing.js';
import { specs, type Workload } from './workloads.js';

export type Outcome =
  { status: 'timed'; runMs: number } | { status: 'left out' } | { status: 'not run' | 'FAILED'; reason: string };

export interface Entry {
  entrant: Entrant;
  workload: Workload;
  outcome: Outcome;
}

export interface Results {
  entries: Entry[];
  /** Measured only if nonet was timed. */
  peakGflops?: number;
}

type Runner = (workload: Workload) => Measurement | null;

function setUp({ role, adapter, environment }: Entrant): Runner {
  if (environment) return pythonRunner(installPython(environment), adapter);
  if (adapter.endsWith('.c')) return fannRunner(compileWithFann(adapter));
  if (role === 'javascript-peer') installJavaScriptPeers();
  return nodeRunner(adapter);
}

function outcomeOfError(error: unknown): Outcome {
  const reason = error instanceof Error ? error.message : String(error);
  return { status: error instanceof MissingInstaller ? 'not run' : 'FAILED', reason };
}

function measure(runner: Runner, entrant: Entrant, workload: Workload): Outcome {
  const measurement = runner(workload);
  if (!measurement) return { status: 'left out' };
  const { runMs, check } = measurement;
  const spec = specs[workload];
  const tolerance = toleranceOf(spec, entrant.ownStartingWeights ?? false);
  // A NaN check crosses JSON as null, which counts as zero here and fails too.
  if (Math.abs(check / spec.expected - 1) <= tolerance) {
    console.error(`${workload}, ${entrant.name}: ${formatTime(spec, runMs)}, check ${check.toPrecision(6)}`);
    return { status: 'timed', runMs };
  }
  return {
    status: 'FAILED',
    reason: `its check value is ${check ?? NaN}, not within ${tolerance * 100}% of ${spec.expected}`,
  };
}

/** One entrant's trouble becomes its outcome, so that the others still run. */
function enter(entrant: Entrant): (workload: Workload) => Outcome {
  try {
    const runner = setUp(entrant);
    return (workload) => {
      try {
        return measure(runner, entrant, workload);
      } catch (error) {
        return outcomeOfError(error);
      }
    };
  } catch (error) {
    return () => outcomeOfError(error);
  }
}

export function runContest(entrants: Entrant[], workloads: Workload[], rounds: number): Results {
  const starters = entrants
    .filter((entrant) => workloads.some((workload) => entrant.workloads.includes(workload)))
    .map((entrant) => ({ entrant, run: enter(entrant) }));
  const entries: Entry[] = [];
  for (const workload of workloads) {
    const heats = starters
      .filter(({ entrant }) => entrant.workloads.includes(workload))
      .map(({ entrant, run }) => ({ entrant, run, outcome: run(workload) }));
    for (let round = 1; round < rounds; round++) {
      for (const heat of heats) {
        if (heat.outcome.status !== 'timed') continue;
        const next = heat.run(workload);
        if (next.status !== 'timed' || next.runMs < heat.outcome.runMs) heat.outcome = next;
      }
    }
    entries.push(...heats.map(({ entrant, outcome }) => ({ entrant, workload, outcome })));
  }
  const needsPeak = entries.some(({ entrant, outcome }) => entrant.role === 'subject' && outcome.status === 'timed');
  return { entries, peakGflops: needsPeak ? Math.max(...Array.from({ length: rounds }, peakGflops)) : undefined };
}
