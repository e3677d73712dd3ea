import type { Command } from 'commander';
import { TRAIN_OPTIONS, type TrainOptions } from '../../api/options.js';
import { train } from '../../api/train.js';
import { NonetError } from '../../core/error.js';
import { addFlags, type Flags, optionsFrom } from '../flags.js';
import { TRAIN_HELP } from '../help.js';
import { addCsvFlags, readFlaggedTable, readTable } from '../input.js';
import { withProgress } from '../progress.js';
import { queueFrom, REDIS_FLAG } from '../queue.js';
import { addSaveFlags, modelPath, saveModel } from '../save-model.js';
import { summaryOf } from '../summary.js';

async function run(path: string, flags: Flags): Promise<void> {
  if (!flags.target) throw new NonetError('bad-option', '--target is required: it names the column to predict');
  const queue = await queueFrom(flags);
  const out = modelPath(flags, [path, flags.validation], '.nonet');
  const table = await readTable(path, flags);
  const validation = await readFlaggedTable('validation', flags);
  const options = { ...optionsFrom<TrainOptions>(TRAIN_OPTIONS, flags), validation, queue };
  const model = await withProgress((progress) => train(table, { ...options, ...progress }));
  await saveModel(model, out, flags, summaryOf(model.info), model.info.notices);
}

export function addTrain(program: Command): void {
  const command = program.command('train').description('train an ensemble on a CSV file').argument('<data.csv>');
  addFlags(command, TRAIN_OPTIONS, TRAIN_HELP)
    .option('--validation <file>', 'a CSV file of rows to stop on')
    .option(REDIS_FLAG, 'train on the workers of this Redis or Valkey server');
  addCsvFlags(addSaveFlags(command)).action(run);
}
