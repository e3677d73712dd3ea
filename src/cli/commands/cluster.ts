import type { Command } from 'commander';
import { cluster } from '../../api/cluster.js';
import { CLUSTER_OPTIONS, type ClusterOptions } from '../../api/options.js';
import type { Clustering } from '../../cluster/clustering.js';
import { argmax, times } from '../../core/arrays.js';
import { NonetError } from '../../core/error.js';
import { type Matrix, rowOf } from '../../core/matrix.js';
import { figure, percent, toDigits } from '../../core/wording.js';
import { membershipsCsv } from '../csv-text.js';
import { addFlags, type Flags, optionsFrom } from '../flags.js';
import { CLUSTER_HELP } from '../help.js';
import { addCsvFlags } from '../input.js';
import { readOutputs } from '../member-outputs.js';
import { checkOutput, writeOutput } from '../output.js';
import { withProgress } from '../progress.js';
import { aligned, jsonText, notify, print } from '../terminal.js';

const rowsOf = (matrix: Matrix): number[][] =>
  times(matrix.rows, (row) => Array.from(rowOf(matrix, row), (value) => toDigits(value, 7)));

function summaryOf({ memberships, weights, nearest, path }: Clustering, names: readonly string[]): string {
  const labels = rowsOf(memberships).map(argmax);
  const clusters = weights.map((weight, index) => [
    `${index}`,
    percent(weight),
    `${labels.filter((label) => label === index).length}`,
    names[nearest[index]],
  ]);
  const splits = path.map(({ temperature, parent }, index) => [figure(temperature), `${parent}`, `${index + 1}`]);
  const tables = [aligned([['cluster', 'weight', 'members', 'nearest member'], ...clusters])];
  if (splits.length > 0) tables.push(aligned([['temperature', 'split', 'new cluster'], ...splits]));
  return tables.join('\n\n');
}

async function run(path: string, flags: Flags): Promise<void> {
  if (!flags.clusters) throw new NonetError('bad-option', '--clusters is required: it says how many to find');
  if (flags.json && flags.out === '-')
    throw new NonetError('bad-option', '--json and --out cannot both use standard output');
  if (flags.out) checkOutput(String(flags.out), 'a table', [path]);
  const { outputs, names } = await readOutputs(path, flags);
  const options = optionsFrom<ClusterOptions>(CLUSTER_OPTIONS, flags);
  const found = await withProgress((progress) => cluster(outputs, { ...options, ...progress }));
  const memberships = rowsOf(found.memberships);
  if (flags.out) await writeOutput(String(flags.out), [membershipsCsv('member', names, memberships)]);
  if (flags.json) print(jsonText({ ...found, members: names, memberships, centres: rowsOf(found.centres) }));
  else if (flags.out !== '-') print(summaryOf(found, names));
  for (const notice of found.notices) notify(notice);
}

export function addCluster(program: Command): void {
  const command = program
    .command('cluster')
    .description('cluster any ensemble by its predictions, a row for each member')
    .argument('<outputs.csv>');
  addFlags(command, CLUSTER_OPTIONS, CLUSTER_HELP)
    .option('--transpose', 'the file has a column for each member')
    .option('-o, --out <file>', "write each member's memberships as CSV")
    .option('--json', 'print everything as JSON, centres included');
  addCsvFlags(command).action(run);
}
