import { Command, InvalidArgumentError } from 'commander';
import { writeResults } from '../reproduce/sections.js';
import { parseCount } from './arguments.js';
import { runContest } from './contest.js';
import { type Goal, goalTable, MISSED } from './goals.js';
import { nodeVersion } from './node-runner.js';
import { benchPath } from './paths.js';
import { report } from './report.js';
import { roster } from './roster.js';
import { onCredit } from './speed-defaults.js';
import { shapes } from './speed-growth.js';
import { goalsOf, standingOf } from './standings.js';
import { helpStart } from './starts.js';
import { sweep } from './sweep/index.js';
import { workloads } from './workloads.js';

interface Flags {
  only?: string[];
  rounds: number;
  data?: string;
  write?: boolean;
}

const contenders = roster.map(({ name }) => name);
const parts = [...workloads, 'credit', 'shapes', 'help', 'sweep'];
const NO_DATA = '**credit.csv was not timed:** give its folder with `--data`.';

/** A parser that collects names from `known`, given one by one or with commas. */
function namesFrom(known: string[]) {
  return (text: string, earlier: string[] = []): string[] => {
    const names = text.split(',');
    if (!names.every((name) => known.includes(name)))
      throw new InvalidArgumentError(`Choose from ${known.join(', ')}.`);
    return [...earlier, ...names];
  };
}

async function bench(named: string[], { only = contenders, rounds, data, write }: Flags): Promise<void> {
  const isChosen = (part: string): boolean => named.length === 0 || named.includes(part);
  const publish = (name: string, results: string): void => {
    console.log(`## ${name}\n\n${results}\n`);
    if (write) writeResults(benchPath('../docs'), name, results);
    if (results.includes(MISSED) || results.includes('FAILED')) process.exitCode = 1;
  };

  const chosen = workloads.filter(isChosen);
  const entrants = roster.filter(({ name }) => only.includes(name));
  const { entries, peakGflops } = runContest(entrants, chosen, rounds);
  const standings = chosen.map((workload) => standingOf(workload, entries));
  if (chosen.length > 0) publish('peers', report(standings, { nodeVersion: nodeVersion(), rounds, peakGflops }));

  const goals: Goal[] = standings.flatMap(goalsOf);
  if (isChosen('credit') && data) goals.push(...(await onCredit(data)));
  if (isChosen('shapes')) goals.push(...(await shapes()));
  if (isChosen('help')) goals.push(helpStart());
  const tables = [goals.length > 0 && goalTable(goals), isChosen('credit') && !data && NO_DATA].filter(Boolean);
  if (tables.length > 0) publish('targets', tables.join('\n\n'));

  if (isChosen('sweep')) publish('sweep', await sweep());
}

await new Command('npm run bench --')
  .description('Times the built nonet beside its peers. Exits with 1 on a wrong result or a missed target.')
  .argument('[parts...]', `only these of ${parts.join(', ')}`, namesFrom(parts))
  .option('--only <contenders>', `only these, with commas, of ${contenders.join(', ')}`, namesFrom(contenders))
  .option('--rounds <count>', "alternate the contenders this often and keep each one's best", parseCount, 1)
  .option('--data <folder>', 'the public data sets, laid out as docs/papers.md says')
  .option('--write', 'also put each table between its markers in docs/')
  .addHelpText('after', '\nSet BENCH_NODE to time the JavaScript contenders on another Node binary.')
  .action(bench)
  .parseAsync();
