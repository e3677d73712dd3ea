import type { Command } from 'commander';
import { evaluate } from '../../api/evaluate.js';
import { rowsToScore } from '../../api/labelled-rows.js';
import { review } from '../../api/review.js';
import { counted } from '../../core/wording.js';
import type { Flags } from '../flags.js';
import { addCsvFlags, readModel, readTable } from '../input.js';
import { scoreTable } from '../summary.js';
import { jsonText, notify, print } from '../terminal.js';

async function run(modelFile: string, dataFile: string, flags: Flags): Promise<void> {
  const model = await readModel(modelFile);
  const table = await readTable(dataFile, flags);
  const scores = evaluate(model, table);
  print(flags.json ? jsonText(scores) : scoreTable([[counted(scores.rows, 'row'), scores]]));
  if (scores.rows < table.rows) notify(`Left out ${counted(table.rows - scores.rows, 'row')} with an empty target.`);
  if (rowsToScore(model, table).wereLearnt())
    notify('The model was trained on these rows, so the scores flatter it: nonet inspect gives the held-out ones.');
  for (const { message } of review(model, table)) notify(message);
}

export function addEvaluate(program: Command): void {
  const command = program
    .command('evaluate')
    .description('score a model on rows with known targets')
    .arguments('<model> <data.csv>');
  addCsvFlags(command.option('--json', 'print the scores as JSON')).action(run);
}
