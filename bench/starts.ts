import { execFileSync } from 'node:child_process';
import type { Goal } from './goals.js';
import { benchPath } from './paths.js';

const STARTS = 60;

/** The best time of each of Node's command lines, in milliseconds. They take turns, so that they share any noise. */
export function bestStarts(folder: string, lines: string[][]): number[] {
  const best = lines.map(() => Infinity);
  for (let round = 0; round < STARTS; round++) {
    for (const [index, args] of lines.entries()) {
      const start = performance.now();
      execFileSync(process.execPath, args, { cwd: folder });
      best[index] = Math.min(best[index], performance.now() - start);
    }
  }
  return best;
}

export function helpStart(): Goal {
  const [bare, help] = bestStarts(benchPath('.'), [
    ['--eval', '0'],
    ['../dist/cli.js', '--help'],
  ]);
  return { what: `nonet --help: time over bare Node's (${bare.toFixed(1)} ms)`, figure: help / bare, most: 2.5 };
}
