import type { Command } from 'commander';
import { memberships, placeGroups } from '../../api/groups.js';
import { counted } from '../../core/wording.js';
import type { Flags } from '../flags.js';
import { addCsvFlags, readModel, readTable } from '../input.js';
import { checkOutput, csvLines, printJson, writeOutput } from '../output.js';
import { addSaveFlags, modelPath, saveModel } from '../save-model.js';

async function list(modelFile: string, flags: Flags): Promise<void> {
  const out = String(flags.out ?? '-');
  checkOutput(out, [modelFile]);
  const groups = memberships(await readModel(modelFile));
  if (flags.json) return printJson(groups);
  const header = ['group', 'cluster', ...groups[0].weights.map((_, cluster) => `weight_${cluster}`)];
  await writeOutput(out, [
    csvLines([header, ...groups.map(({ group, cluster, weights }) => [group, cluster, ...weights])]),
  ]);
}

async function place(modelFile: string, dataFile: string, flags: Flags): Promise<void> {
  const out = modelPath(flags, [modelFile, dataFile], '.placed.nonet');
  const before = await readModel(modelFile);
  const model = placeGroups(before, await readTable(dataFile, flags));
  const added = memberships(model).length - memberships(before).length;
  await saveModel(model, out, flags, `Placed ${counted(added, 'new group')}.`, []);
}

export function addGroups(program: Command): void {
  program
    .command('groups')
    .description('list which group belongs to which cluster, as CSV')
    .argument('<model>')
    .option('-o, --out <file>', 'where to write (default: standard output)')
    .option('--json', 'print JSON instead')
    .action(list);
  const placing = program
    .command('place')
    .description('add new groups to a compressed model from a few rows')
    .arguments('<model> <data.csv>');
  addCsvFlags(addSaveFlags(placing)).action(place);
}
