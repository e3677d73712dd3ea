import type { Command } from 'commander';
import { memberships, placeGroups } from '../../api/groups.js';
import { counted } from '../../core/wording.js';
import type { Flags } from '../flags.js';
import { addCsvFlags, readModel, readTable } from '../input.js';
import { addSaveFlags, modelPath, saveModel } from '../save-model.js';

async function run(modelFile: string, dataFile: string, flags: Flags): Promise<void> {
  const out = modelPath(flags, [modelFile, dataFile], '.placed.nonet');
  const before = await readModel(modelFile);
  const model = placeGroups(before, await readTable(dataFile, flags));
  const added = memberships(model).length - memberships(before).length;
  await saveModel(model, out, flags, `Placed ${counted(added, 'new group')}.`, []);
}

export function addPlace(program: Command): void {
  const command = program
    .command('place')
    .description('add new groups to a compressed model from a few rows')
    .arguments('<model> <data.csv>');
  addCsvFlags(addSaveFlags(command)).action(run);
}
