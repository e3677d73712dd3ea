/** Runs a measurement in a process of its own, on one thread and one core. */
import { spawnSync } from 'node:child_process';

const environment = {
  ...process.env,
  OMP_NUM_THREADS: '1',
  OPENBLAS_NUM_THREADS: '1',
  MKL_NUM_THREADS: '1',
  NPROC: '1',
  XLA_FLAGS: '--xla_cpu_multi_thread_eigen=false',
  JAX_PLATFORMS: 'cpu',
  ORT_DISABLE_TELEMETRY: '1',
  // An inherited choice could hold OpenBLAS to slower kernels than this CPU has.
  OPENBLAS_CORETYPE: undefined,
  OPENBLAS_L2_SIZE: undefined,
};

function lastAllowedCore(): string | undefined {
  const { status, stdout } = spawnSync('taskset', ['-cp', String(process.pid)], { encoding: 'utf8' });
  return status === 0 ? stdout.match(/(\d+)\s*$/)?.[1] : undefined;
}

/** Undefined without taskset. Thread counts are not enough, because V8 and XLA keep background threads. */
export const pinnedCore = lastAllowedCore();

/** Returns the last line that the command prints, as libraries may print lines of their own before it. */
export function runIsolated(command: string[], input?: string): string {
  const [program, ...args] = pinnedCore === undefined ? command : ['taskset', '-c', pinnedCore, ...command];
  const { error, status, signal, stdout } = spawnSync(program, args, {
    input,
    env: environment,
    encoding: 'utf8',
    maxBuffer: Infinity,
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  if (error) throw error;
  if (status !== 0) throw new Error(`its process ended with ${signal ?? `status ${status}`}`);
  const output = stdout.trimEnd();
  return output.slice(output.lastIndexOf('\n') + 1);
}
