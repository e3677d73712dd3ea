import type { Command } from 'commander';
import { memberships } from '../../api/groups.js';
import { membershipsCsv } from '../csv-text.js';
import type { Flags } from '../flags.js';
import { readModel } from '../input.js';
import { checkOutput, writeOutput } from '../output.js';
import { jsonText } from '../terminal.js';

async function run(modelFile: string, flags: Flags): Promise<void> {
  const out = String(flags.out ?? '-');
  checkOutput(out, 'a table', [modelFile]);
  const groups = memberships(await readModel(modelFile));
  const names = groups.map(({ group }) => group);
  const weights = groups.map((group) => group.weights);
  await writeOutput(out, [flags.json ? `${jsonText(groups)}\n` : membershipsCsv('group', names, weights)]);
}

export function addGroups(program: Command): void {
  program
    .command('groups')
    .description('list which group belongs to which cluster, as CSV')
    .argument('<model>')
    .option('-o, --out <file>', 'where to write (default: standard output)')
    .option('--json', 'give JSON instead')
    .action(run);
}
