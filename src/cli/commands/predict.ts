import type { Command } from 'commander';
import { columnNames, type OptionTable, real } from '../../api/option-kinds.js';
import { TRAIN_OPTIONS } from '../../api/options.js';
import { Reviewer } from '../../api/review.js';
import { openSheet } from '../../data/sheet.js';
import type { Cell, Table } from '../../data/table.js';
import { hasGroups } from '../../model/evaluator.js';
import { FullModel } from '../../model/model.js';
import type { Model } from '../../model/types.js';
import { type Run, withRun } from '../../run/run.js';
import { csvLines } from '../csv-text.js';
import { EmptyRows } from '../empty-rows.js';
import { addFlags, type Flags } from '../flags.js';
import { addCsvFlags, readBatches, readModel, textOf } from '../input.js';
import { checkOutput, writeOutput } from '../output.js';
import { type Batch, type PredictOptions, predictionRows } from '../prediction-table.js';
import { notify } from '../terminal.js';

const OPTIONS: OptionTable<Pick<PredictOptions, 'keep' | 'interval'>> = {
  keep: columnNames(),
  interval: real('between 0 and 1, such as 0.9', (level) => level > 0 && level < 1),
};

const HELP = {
  keep: 'columns to copy to the output, such as an id',
  interval: 'add a prediction interval at this level, such as 0.9',
  threads: 'with 2, a worker answers while the command reads and writes',
};

/** With a `run`, its workers answer each batch while this thread reads the next and writes the last. */
async function* batchesOf(model: Model, tables: AsyncIterable<Table>, run?: Run): AsyncGenerator<Batch> {
  const { spec, reader } = FullModel.partsOf(model);
  const { formula } = spec;
  let asked: Promise<Batch> | undefined;
  for await (const table of tables) {
    const sheet = openSheet(table);
    const cells = reader.sheet(sheet);
    if (!run || hasGroups(spec.description)) yield { sheet, cells };
    else {
      const previous = await asked;
      asked = run.ask({ formula, cells }).then((reply) => ({ sheet, cells, reply }));
      // If the output ends first, nothing awaits it.
      asked.catch(() => {});
      if (previous) yield previous;
    }
  }
  if (asked) yield await asked;
}

async function* predictions(model: Model, path: string, flags: Flags, run?: Run): AsyncGenerator<string> {
  const { spec, reader } = FullModel.partsOf(model);
  const reviewer = new Reviewer(spec);
  const emptyRows = new EmptyRows(flags.separator as string | undefined);
  const tables = readBatches(path, flags, emptyRows.watch(textOf(path, flags)));
  let isFirst = true;
  for await (const batch of batchesOf(model, tables, run)) {
    const [header, ...answered] = predictionRows(model, batch, flags as PredictOptions);
    const rows: Cell[][] = isFirst ? [header] : [];
    const empty = header.map(() => '');
    emptyRows.countsIn(batch.sheet.table).forEach((above, row) => {
      for (let count = 0; count < above; count++) rows.push(empty);
      rows.push(answered[row]);
    });
    reviewer.add(reader.sources(batch.sheet), batch.cells);
    yield csvLines(rows);
    isFirst = false;
  }
  for (const { message } of reviewer.notices()) notify(message);
}

async function predict(modelFile: string, dataFile: string, flags: Flags): Promise<void> {
  const out = String(flags.out ?? '-');
  checkOutput(out, 'a table', [modelFile, dataFile]);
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
