import type { Command } from 'commander';
import { EXPLAIN_OPTIONS, type ExplainOptions, explain } from '../../api/explain.js';
import { sizeText } from '../../core/wording.js';
import { summaryOf } from '../../report/summary.js';
import { addFlags, type Flags, optionsFrom } from '../flags.js';
import { EXPLAIN_HELP } from '../help.js';
import { addCsvFlags, readModel, readTable } from '../input.js';
import { checkOutput, printable, unusedName, writeOutput } from '../output.js';
import { withProgress } from '../progress.js';

async function run(modelFile: string, dataFile: string, flags: Flags): Promise<void> {
  const out = String(flags.out ?? (flags.json ? '-' : unusedName(modelFile, '.html')));
  checkOutput(out, [modelFile, dataFile, flags.test]);
  const model = await readModel(modelFile);
  const table = await readTable(dataFile, flags);
  const test = flags.test ? await readTable(String(flags.test), flags) : undefined;
  const options = { ...optionsFrom<ExplainOptions>(EXPLAIN_OPTIONS, flags), test };
  const explanation = await withProgress((progress) => explain(model, table, { ...options, ...progress }));
  if (flags.json) return writeOutput(out, [`${JSON.stringify(explanation, null, 2)}\n`]);

  const { renderReport } = await import('../../report/index.js');
  const page = Buffer.from(renderReport(explanation));
  await writeOutput(out, [page]);
  const lines = [...summaryOf(explanation), '', `Saved ${out} (${sizeText(page.length)}).`];
  if (out !== '-') process.stdout.write(`${lines.map(printable).join('\n')}\n`);
}

export function addReport(program: Command): void {
  const command = program
    .command('report')
    .description('draw what a model has learned, as one HTML file')
    .arguments('<model> <data.csv>')
    .option('--test <file>', 'a CSV file of rows that the model never saw, to measure errors on');
  addFlags(command, EXPLAIN_OPTIONS, EXPLAIN_HELP)
    .option('-o, --out <file>', 'where to save the report (default: a new file in this folder)')
    .option('--json', 'give the numbers as JSON in place of the page');
  addCsvFlags(command).action(run);
}
