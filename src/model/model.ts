import { NonetError } from '../core/error.js';
import { BaseModel } from './base-model.js';
import { Evaluator } from './evaluator.js';
import { readModelFile, writeModelFile } from './file.js';
import { Reader } from './reader.js';
import type { Spec } from './spec.js';
import type { Model } from './types.js';

interface Parts {
  spec: Spec;
  reader: Reader;
  evaluator: Evaluator;
}

/** A model that reads every spelling of a number or date, and can write a new file. */
export class FullModel extends BaseModel {
  readonly #parts: Parts;

  constructor(spec: Spec) {
    const [reader, evaluator] = [new Reader(spec.description.columns), new Evaluator(spec)];
    super(spec, reader, evaluator);
    this.#parts = { spec, reader, evaluator };
  }

  /** What the rest of nonet needs of a model, and users do not. */
  static partsOf(model: Model): Parts {
    const value: unknown = model;
    if (value instanceof FullModel) return value.#parts;
    if (value instanceof BaseModel) return new FullModel(BaseModel.specOf(value)).#parts;
    throw new NonetError('bad-model', 'expected a model from train, compress or load (is an await missing?)');
  }

  save(): Uint8Array {
    return writeModelFile(this.#parts.spec);
  }
}

export function modelOf(spec: Spec): Model {
  return new FullModel(spec) as unknown as Model;
}

/**
 * Opens a model that `model.save()` wrote. It runs no code from the file.
 *
 * @example
 * const model = load(await readFile('houses.nonet'));
 */
export function load(bytes: Uint8Array | ArrayBuffer): Model {
  return modelOf(readModelFile(bytes));
}
