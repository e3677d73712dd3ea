import { existsSync } from 'node:fs';
import type { Command } from 'commander';
import { refuseOptions } from '../../core/error.js';
import { findName } from '../../data/sheet.js';
import { IMPORT_OPTIONS, type ImportOptions } from '../../formats/options.js';
import type { OnnxFile } from '../../formats.js';
import { addFlags, type Flags, optionsFrom } from '../flags.js';
import { IMPORT_HELP } from '../help.js';
import { addCsvFlags, readBytes, readTable } from '../input.js';
import { addSaveFlags, modelPath, saveModel } from '../save-model.js';
import { summaryOf } from '../summary.js';

const weightsPath = (path: string): string => `${path}.data`;

async function readOnnx(name: string): Promise<OnnxFile> {
  const bytes = await readBytes(name, 'bytes of ONNX');
  return {
    name,
    bytes,
    externalData: existsSync(weightsPath(name)) ? await readBytes(weightsPath(name), 'bytes of ONNX') : undefined,
  };
}

/** A table's columns, less the targets. */
async function columnsFrom(path: string, flags: Flags, options: ImportOptions): Promise<string[]> {
  refuseOptions(options, ['columns'], 'with --columns-from');
  const names = (await readTable(path, flags)).columns.map(({ name }) => name);
  const targets = [options.target ?? []].flat().map((name) => findName(names, name));
  return names.filter((name) => !targets.includes(name));
}

async function run(paths: string[], flags: Flags): Promise<void> {
  const out = modelPath(flags, [...paths, ...paths.map(weightsPath), flags.columnsFrom], '.nonet');
  const options = optionsFrom<ImportOptions>(IMPORT_OPTIONS, flags);
  if (flags.columnsFrom !== undefined) options.columns = await columnsFrom(String(flags.columnsFrom), flags, options);
  const files: OnnxFile[] = [];
  for (const path of paths) files.push(await readOnnx(path));
  const { importOnnx } = await import('../../formats.js');
  const model = await importOnnx(files, options);
  await saveModel(model, out, flags, summaryOf(model.info), model.info.notices);
}

export function addImport(program: Command): void {
  const command = program
    .command('import')
    .description('make one ensemble of MLPs saved as ONNX')
    .argument('<model.onnx...>');
  addFlags(command, IMPORT_OPTIONS, IMPORT_HELP).option(
    '--columns-from <data.csv>',
    "take the inputs' names from this file's columns, less the target",
  );
  addCsvFlags(addSaveFlags(command)).action(run);
}
