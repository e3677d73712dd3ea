import type { Command } from 'commander';
import { columnNames, type OptionTable, real } from '../../api/option-kinds.js';
import { TRAIN_OPTIONS } from '../../api/options.js';
import { MOST_NAMED_VALUES, type RowNotice, review } from '../../api/review.js';
import { openSheet } from '../../data/sheet.js';
import type { Table } from '../../data/table.js';
import { AnyModel } from '../../model/model.js';
import type { Model } from '../../model/types.js';
import { type Run, withRun } from '../../run/run.js';
import { addFlags, type Flags } from '../flags.js';
import { addCsvFlags, readBatches, readModel } from '../input.js';
import { checkOutput, csvLines, notify, writeOutput } from '../output.js';
import { type PredictOptions, predictionRows } from '../prediction-table.js';

const OPTIONS: OptionTable<Pick<PredictOptions, 'keep' | 'interval'>> = {
  keep: columnNames(),
  interval: real('between 0 and 1, such as 0.9', (level) => level > 0 && level < 1),
};

interface Answered {
  table: Table;
  means?: Float64Array[];
}

const HELP = {
  keep: 'columns to copy to the output, such as an id',
  interval: 'add a prediction interval at this level, such as 0.9',
  threads: 'with 2, a worker answers while the command reads and writes',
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

/** With a `run`, its workers answer each batch while this thread reads the next and writes the last. */
async function* answered(model: Model, tables: AsyncIterable<Table>, run?: Run): AsyncGenerator<Answered> {
  const { spec, reader } = AnyModel.partsOf(model);
  const { formula } = spec;
  let asked: Promise<Answered> | undefined;
  for await (const table of tables) {
    if (!run || formula.mixtures.length > 1) yield { table };
    else {
      const previous = await asked;
      asked = run.ask({ formula, cells: reader.sheet(openSheet(table)) }).then(({ means }) => ({ table, means }));
      // If the output ends first, nothing awaits it.
      asked.catch(() => {});
      if (previous) yield previous;
    }
  }
  if (asked) yield await asked;
}

async function* predictions(model: Model, path: string, flags: Flags, run?: Run): AsyncGenerator<string> {
  const post = noticeBoard();
  let isFirst = true;
  for await (const { table, means } of answered(model, readBatches(path, flags), run)) {
    const rows = predictionRows(model, table, flags as PredictOptions, means);
    review(model, table).forEach(post);
    yield csvLines(isFirst ? rows : rows.slice(1));
    isFirst = false;
  }
}

async function predict(modelFile: string, dataFile: string, flags: Flags): Promise<void> {
  const out = String(flags.out ?? '-');
  checkOutput(out, [modelFile, dataFile]);
  const model = await readModel(modelFile);
  const write = (run?: Run): Promise<void> => writeOutput(out, predictions(model, dataFile, flags, run));
  // A worker adds half as much memory again, so it starts only when asked for.
  await (flags.threads ? withRun({ threads: Number(flags.threads) }, write) : write());
}

export function addPredict(program: Command): void {
  const command = program
    .command('predict')
    .description('answer each row of a CSV file, as CSV')
    .arguments('<model> <data.csv>');
  addFlags(command, { ...OPTIONS, threads: TRAIN_OPTIONS.threads }, HELP)
    .option('--probabilities', "add each class's probability")
    .option('--spread', "add the members' standard deviation")
    .option('-o, --out <file>', 'where to write (default: standard output)');
  addCsvFlags(command).action(predict);
}
