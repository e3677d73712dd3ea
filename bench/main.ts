import { Command, InvalidArgumentError } from 'commander';
import { parseCount } from './arguments.js';
import { runContest } from './contest.js';
import { nodeVersion } from './node-runner.js';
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

function bench(named: string[], { only = contenders, rounds }: { only?: string[]; rounds: number }): void {
  const chosen = workloads.filter((workload) => named.length === 0 || named.includes(workload));
  const entrants = roster.filter(({ name }) => only.includes(name));
  const conditions = { nodeVersion: nodeVersion(), rounds };
  const { entries, peakGflops } = runContest(entrants, chosen, rounds);
  const standings = chosen.map((workload) => standingOf(workload, entries));
  console.log(report(standings, { ...conditions, peakGflops }));
  if (standings.some(hasFailed)) process.exitCode = 1;
}

new Command('npm run bench --')
  .description('Times the built nonet beside its peers. Exits with 1 on a wrong result or a missed target.')
  .argument('[workloads...]', `only these of ${workloads.join(', ')}`, namesFrom(workloads))
  .option('--only <contenders>', `only these, with commas, of ${contenders.join(', ')}`, namesFrom(contenders))
  .option('--rounds <count>', "alternate the contenders this often and keep each one's best", parseCount, 1)
  .addHelpText('after', '\nSet BENCH_NODE to time the JavaScript contenders on another Node binary.')
  .action(bench)
  .parse();
