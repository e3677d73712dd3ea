import type { Command } from 'commander';
import { columnNames, type OptionTable, real } from '../../api/option-kinds.js';
import { MOST_NAMED_VALUES, type RowNotice, review } from '../../api/review.js';
import type { Model } from '../../model/types.js';
import { addFlags, type Flags } from '../flags.js';
import { addCsvFlags, readBatches, readModel } from '../input.js';
import { checkOutput, csvLines, notify, writeOutput } from '../output.js';
import { type PredictOptions, predictionRows } from '../prediction-table.js';

const OPTIONS: OptionTable<Pick<PredictOptions, 'keep' | 'interval'>> = {
  keep: columnNames('columns to copy to the output, such as an id'),
  interval: real(
    'add a prediction interval at this level, such as 0.9',
    'between 0 and 1, such as 0.9',
    (level) => level > 0 && level < 1,
  ),
};

/** Says each thing once, and only so many about one column. */
function noticeBoard(): (notice: RowNotice) => void {
  const said = new Map<string, Set<string>>();
  return ({ column, message }) => {
    const messages = said.get(column) ?? new Set();
    if (messages.has(message) || messages.size >= MOST_NAMED_VALUES) return;
    said.set(column, messages.add(message));
    notify(message);
  };
}

async function* predictions(model: Model, path: string, flags: Flags): AsyncGenerator<string> {
  const post = noticeBoard();
  let isFirst = true;
  for await (const table of readBatches(path, flags)) {
    const rows = predictionRows(model, table, flags as PredictOptions);
    review(model, table).forEach(post);
    yield csvLines(isFirst ? rows : rows.slice(1));
    isFirst = false;
  }
}

async function run(modelFile: string, dataFile: string, flags: Flags): Promise<void> {
  const out = String(flags.out ?? '-');
  checkOutput(out, [modelFile, dataFile]);
  await writeOutput(out, predictions(await readModel(modelFile), dataFile, flags));
}

export function addPredict(program: Command): void {
  const command = program
    .command('predict')
    .description('answer each row of a CSV file, as CSV')
    .arguments('<model> <data.csv>');
  addFlags(command, OPTIONS)
    .option('--probabilities', "add each class's probability")
    .option('--spread', "add the members' standard deviation")
    .option('-o, --out <file>', 'where to write (default: standard output)');
  addCsvFlags(command).action(run);
}
