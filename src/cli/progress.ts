import type { RunOptions } from '../run/run.js';
import { interrupted } from './interrupt.js';

/** Runs `task` with Ctrl-C wired to its signal and, on a terminal, a progress bar. */
export async function withProgress<T>(task: (options: RunOptions) => Promise<T>): Promise<T> {
  if (!process.stderr.isTTY) return task({ signal: interrupted });
  const { default: progress } = await import('cli-progress');
  const format = '{bar} {percentage}% {stage}';
  const bar = new progress.SingleBar(
    { format, clearOnComplete: true, linewrap: true },
    progress.Presets.shades_classic,
  );
  bar.start(1, 0, { stage: '' });
  try {
    return await task({ signal: interrupted, onProgress: (fraction, stage) => bar.update(fraction, { stage }) });
  } finally {
    bar.stop();
  }
}
