import { Command, InvalidArgumentError } from 'commander';
import { writeResults } from '../reproduce/sections.js';
import { parseCount } from './arguments.js';
import { runContest } from './contest.js';
import { nodeVersion } from './node-runner.js';
import { benchPath } from './paths.js';
import { report } from './report.js';
import { roster } from './roster.js';
import { hasFailed, standingOf } from './standings.js';
import { workloads } from './workloads.js';

const contenders = roster.map(({ name }) => name);

/** A parser that collects names from `known`, given one by one or with commas. */
function namesFrom(known: string[]) {
  return (text: string, earlier: string[] = []): string[] => {
    const names = text.split(',');
    if (!names.every((name) => known.includes(name)))
      throw new InvalidArgumentError(`Choose from ${known.join(', ')}.`);
    return [...earlier, ...names];
  };
}

function bench(
  named: string[],
  { only = contenders, rounds, write }: { only?: string[]; rounds: number; write?: boolean },
): void {
  const chosen = workloads.filter((workload) => named.length === 0 || named.includes(workload));
  const entrants = roster.filter(({ name }) => only.includes(name));
  const conditions = { nodeVersion: nodeVersion(), rounds };
  const { entries, peakGflops } = runContest(entrants, chosen, rounds);
  const standings = chosen.map((workload) => standingOf(workload, entries));
  const results = report(standings, { ...conditions, peakGflops });
  console.log(results);
  if (write) writeResults(benchPath('../docs'), 'peers', results);
  if (standings.some(hasFailed)) process.exitCode = 1;
}

new Command('npm run bench --')
  .description('Times the built nonet beside its peers. Exits with 1 on a wrong result or a missed target.')
  .argument('[workloads...]', `only these of ${workloads.join(', ')}`, namesFrom(workloads))
  .option('--only <contenders>', `only these, with commas, of ${contenders.join(', ')}`, namesFrom(contenders))
  .option('--rounds <count>', "alternate the contenders this often and keep each one's best", parseCount, 1)
  .option('--write', 'also put the table in docs/performance.md')
  .addHelpText('after', '\nSet BENCH_NODE to time the JavaScript contenders on another Node binary.')
  .action(bench)
  .parse();
