import { PLAIN_SPELLINGS } from '../data/plain.js';
import { BaseModel } from './base-model.js';
import { BaseReader } from './base-reader.js';
import { Evaluator } from './evaluator.js';
import { readModelFile } from './file.js';
import type { Model } from './types.js';

/** A model that leaves out the code for rarer spellings, and the file's writer. */
class RuntimeModel extends BaseModel {
  readonly #file: Uint8Array;

  constructor(bytes: Uint8Array | ArrayBuffer) {
    const spec = readModelFile(bytes);
    super(spec, new BaseReader(spec.description.columns, PLAIN_SPELLINGS), new Evaluator(spec));
    this.#file = new Uint8Array(bytes).slice();
  }

  save(): Uint8Array {
    return this.#file.slice();
  }
}

/**
 * Opens a model that `model.save()` wrote. It runs no code from the file. The model reads numbers, Dates, and text
 * such as '1234.5' or '2024-03-31'; for other spellings, and tables from `parseCsv`, use `load` from 'nonet'.
 *
 * @example
 * const model = load(await readFile('houses.nonet'));
 */
export function load(bytes: Uint8Array | ArrayBuffer): Model {
  return new RuntimeModel(bytes) as unknown as Model;
}
