import type { Command } from 'commander';
import { type Comparison, compare } from '../../api/compare.js';
import { COMPARE_OPTIONS, type CompareOptions } from '../../api/options.js';
import { counted, figure, percent } from '../../core/wording.js';
import { addFlags, type Flags, optionsFrom } from '../flags.js';
import { COMPARE_HELP } from '../help.js';
import { addCsvFlags, readTable } from '../input.js';
import { withProgress } from '../progress.js';
import { aligned, jsonText, notify, print } from '../terminal.js';

function verdictOf({ methods: [best, ...others] }: Comparison): string {
  if (others.length === 0) return '';
  const close = others.filter(({ withinNoise }) => withinNoise).map(({ method }) => method);
  return close.length > 0
    ? `\n\n${best.method} has the lowest error, but its lead is within noise for ${close.join(', ')}.`
    : `\n\n${best.method} has the lowest error, by more than noise.`;
}

function textOf(comparison: Comparison): string {
  const { measure, rows, folds, methods } = comparison;
  const show = measure === 'error' ? percent : figure;
  const table = aligned([
    ['method', measure === 'error' ? 'error' : 'RMSE', 'standard error', 'nets', 'weights', 'seconds'],
    ...methods.map(({ method, error, standardError, nets, parameters, seconds }) => [
      method,
      show(error),
      show(standardError),
      figure(nets),
      Math.round(parameters).toLocaleString('en'),
      seconds.toFixed(2),
    ]),
  ]);
  return `Means over ${counted(folds, 'fold')} of ${counted(rows, 'row')}\n${table}${verdictOf(comparison)}`;
}

async function run(path: string, flags: Flags): Promise<void> {
  const table = await readTable(path, flags);
  const options = optionsFrom<CompareOptions>(COMPARE_OPTIONS, flags);
  const comparison = await withProgress((progress) => compare(table, { ...options, ...progress }));
  print(flags.json ? jsonText(comparison) : textOf(comparison));
  for (const notice of comparison.notices) notify(notice);
}

export function addCompare(program: Command): void {
  const command = program
    .command('compare')
    .description('cross-validate the ensemble methods on a CSV file')
    .argument('<data.csv>');
  addCsvFlags(addFlags(command, COMPARE_OPTIONS, COMPARE_HELP).option('--json', 'print the comparison as JSON')).action(
    run,
  );
}
