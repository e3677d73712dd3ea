import type { Command } from 'commander';
import type { Model } from '../model/types.js';
import type { Flags } from './flags.js';
import { checkOutput, unusedName, writeOutput } from './output.js';
import { jsonText, notify, print, savedText } from './terminal.js';

export function addSaveFlags(command: Command): Command {
  return command
    .option('-o, --out <file>', 'where to save the model (default: a new file in this folder)')
    .option('--json', 'print model.info as JSON');
}

/** Where a command will save its model. Without --out, the first input names it. */
export function modelPath(flags: Flags, inputs: readonly unknown[], suffix: string): string {
  const path = String(flags.out ?? unusedName(String(inputs[0]), suffix));
  checkOutput(path, 'a model', inputs);
  return path;
}

/** Saves the model, then prints `summary` and the `notices`. */
export async function saveModel(
  model: Model,
  path: string,
  flags: Flags,
  summary: string,
  notices: readonly string[],
): Promise<void> {
  const bytes = model.save();
  await writeOutput(path, [bytes]);
  if (path === '-') process.stderr.write(`${summary}\n`);
  else print(flags.json ? jsonText(model.info) : `${summary}\n\n${savedText(path, bytes)}`);
  for (const notice of notices) notify(notice);
}
