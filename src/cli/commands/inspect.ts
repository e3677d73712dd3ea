import type { Command } from 'commander';
import type { Flags } from '../flags.js';
import { readModel } from '../input.js';
import { summaryOf } from '../summary.js';
import { jsonText, notify, print } from '../terminal.js';

async function run(modelFile: string, flags: Flags): Promise<void> {
  const { info } = await readModel(modelFile);
  if (flags.json) return print(jsonText(info));
  print(summaryOf(info));
  for (const notice of info.notices) notify(notice);
}

export function addInspect(program: Command): void {
  program
    .command('inspect')
    .description('say what a model is')
    .argument('<model>')
    .option('--json', 'print model.info as JSON')
    .action(run);
}
