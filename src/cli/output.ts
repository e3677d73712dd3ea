// Writing results. A file appears whole or not at all, and a path of "-" is standard output.
import { randomUUID } from 'node:crypto';
import { accessSync, constants, createWriteStream, existsSync, realpathSync, statSync } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { dirname, join, parse } from 'node:path';
import { pipeline } from 'node:stream/promises';
import Papa from 'papaparse';
import { NonetError, withoutPasswords } from '../core/error.js';
import type { Cell } from '../data/table.js';
import { fileError } from './input.js';
import { interrupted } from './interrupt.js';

type Chunks = Iterable<string | Uint8Array> | AsyncIterable<string | Uint8Array>;

/** A name in this folder, made from the input's, that no file has yet. */
export function unusedName(input: string, suffix: string): string {
  const stem = input === '-' ? 'model' : parse(input).name;
  let name = `${stem}${suffix}`;
  for (let copy = 2; existsSync(name); copy++) name = `${stem}-${copy}${suffix}`;
  return name;
}

/** Fails now, and not after the work, if `path` cannot be written or is one of the `inputs`. */
export function checkOutput(path: string, inputs: readonly unknown[]): void {
  if (path === '-') return;
  try {
    const existing = statSync(path, { throwIfNoEntry: false });
    if (existing?.isDirectory()) throw new NonetError('file', `cannot write ${path}: it is a folder`);
    accessSync(existing ? path : dirname(path), constants.W_OK);
    const isSame = (input: unknown): boolean => {
      const other = typeof input === 'string' ? statSync(input, { throwIfNoEntry: false }) : undefined;
      return !!other && other.ino === existing?.ino && other.dev === existing.dev;
    };
    if (inputs.some(isSame)) throw new NonetError('bad-option', `--out would overwrite the input ${path}`);
  } catch (error) {
    throw fileError('write', path, error);
  }
}

export async function writeOutput(path: string, chunks: Chunks): Promise<void> {
  const options = { signal: interrupted };
  if (path === '-') return pipeline(chunks, process.stdout, { ...options, end: false });
  const existing = statSync(path, { throwIfNoEntry: false });
  if (existing && !existing.isFile()) return pipeline(chunks, createWriteStream(path), options);
  const target = existing ? realpathSync(path) : path;
  const temporary = join(dirname(target), `.nonet-${randomUUID()}.tmp`);
  const file = createWriteStream(temporary, { mode: existing?.mode });
  const closed = new Promise<void>((resolve) => file.once('close', resolve));
  try {
    await pipeline(chunks, file, options);
    await rename(temporary, target);
  } catch (error) {
    await closed;
    await rm(temporary, { force: true });
    throw fileError('write', path, error);
  }
}

/** What a spreadsheet would run as a formula. A signed number is not one. */
const FORMULA = /^(?![-+][\d.,]+(e[-+]?\d+)?%?$)[=+\-@\t\r]/i;

export function csvLines(rows: Cell[][]): string {
  return rows.length > 0 ? `${Papa.unparse(rows, { newline: '\n', escapeFormulae: FORMULA })}\n` : '';
}

/** Users' text on a terminal: one line, and no control codes. */
export function printable(text: string): string {
  return text.replace(/\p{Cc}/gu, (code) => `\\x${code.charCodeAt(0).toString(16).padStart(2, '0')}`);
}

export function notify(message: string): void {
  process.stderr.write(`${printable(withoutPasswords(message))}\n`);
}

export function printJson(value: unknown): void {
  process.stdout.write(`${JSON.stringify(value, null, 2)}\n`);
}
