// Writing results. A file appears whole or not at all, and a path of "-" is standard output.
import { randomUUID } from 'node:crypto';
import { accessSync, constants, createWriteStream, existsSync, fstatSync, realpathSync, statSync } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { dirname, join, parse } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { NonetError } from '../core/error.js';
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

/** What users can least afford to lose to a slip of the hand. */
const ENDINGS = { 'a table': /\.([ct]sv|xlsx?)$/i, 'a model': /\.nonet$/i };
type Contents = keyof typeof ENDINGS | 'a report' | 'an export';

/** Fails now, and not after the work, if `path` cannot be written, is one of the `inputs`, or is named as something else. */
export function checkOutput(path: string, contents: Contents, inputs: readonly unknown[]): void {
  if (path === '-') return;
  try {
    const existing = statSync(path, { throwIfNoEntry: false });
    if (existing?.isDirectory()) throw new NonetError('file', `cannot write ${path}: it is a folder`);
    accessSync(existing ? path : dirname(path), constants.W_OK);
    const isSame = (input: unknown): boolean => {
      if (typeof input !== 'string' || !existing?.isFile()) return false;
      const other = input === '-' ? fstatSync(0) : statSync(input, { throwIfNoEntry: false });
      return other?.ino === existing.ino && other.dev === existing.dev;
    };
    if (inputs.some(isSame)) throw new NonetError('bad-option', `--out would overwrite the input ${path}`);
  } catch (error) {
    throw fileError('write', path, error);
  }
  const [named = contents] = Object.entries(ENDINGS).find(([, ending]) => ending.test(path)) ?? [];
  if (named !== contents)
    throw new NonetError('bad-option', `--out names ${named}, ${path}, but ${contents} is to be saved`);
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
