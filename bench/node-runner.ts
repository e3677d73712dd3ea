import { basename, dirname, join } from 'node:path';
import { buildSync } from 'esbuild';
import { runIsolated } from './isolation.js';
import { benchPath } from './paths.js';
import type { Measurement } from './timing.js';
import type { Workload } from './workloads.js';

export const node = process.env.BENCH_NODE || process.execPath;

/**
 * Compiles for plain Node, because tsx adds a naming call to every closure, which slows hot loops. The output stays
 * below the source's folder, so that it finds the same packages.
 */
export function bundle(source: string): string {
  const entry = benchPath(source);
  const outfile = join(dirname(entry), '.cache', `${basename(entry, '.ts')}.js`);
  buildSync({
    entryPoints: [entry],
    outfile,
    bundle: true,
    packages: 'external',
    external: ['nonet'],
    platform: 'node',
    format: 'esm',
    logLevel: 'silent',
  });
  return outfile;
}

export function nodeVersion(): string {
  try {
    return runIsolated([node, '--version']);
  } catch (cause) {
    throw new Error(`cannot run Node at ${node}`, { cause });
  }
}

export function nodeRunner(adapter: string): (workload: Workload) => Measurement | null {
  const command = [node, bundle('worker.ts'), bundle(adapter)];
  return (workload) => JSON.parse(runIsolated([...command, workload, `${Date.now()}`]));
}

export function peakGflops(): number {
  return JSON.parse(runIsolated([node, bundle('peak-worker.ts')]));
}
