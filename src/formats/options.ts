import { type OptionTable, oneOf, real, toggle } from '../api/option-kinds.js';
import { TRAIN_OPTIONS } from '../api/options.js';
import type { Data } from '../data/sheet.js';

export const FORMATS = ['c', 'wasm', 'onnx', 'js'] as const;
export type Format = (typeof FORMATS)[number];

export interface ExportOptions {
  format: Format;
  /** Names the files, and starts every name in C. The default is 'model'. */
  prefix?: string;
  /** For C: stores each weight in a byte. A notice says what that costs. */
  int8?: boolean;
  /** With `int8`: rows on which to measure that cost. */
  data?: Data;
  /** For ONNX: the level of its intervals. The default is 0.9. */
  level?: number;
}

export const EXPORT_OPTIONS: OptionTable<ExportOptions> = {
  format: oneOf("what to write (default: by --out's ending)", FORMATS),
  prefix: {
    help: "starts every name in C (default: the output's name)",
    expects: 'a letter and then up to 50 letters, digits or underscores',
    accepts: (value) => typeof value === 'string' && /^[a-z]\w{0,50}$/i.test(value),
    flag: { placeholder: 'name', parse: String },
  },
  int8: toggle('for C: store each weight in a byte, and say what that costs'),
  data: TRAIN_OPTIONS.validation,
  level: real(
    'for ONNX: the level of its intervals (default 0.9)',
    'a number between 0 and 1',
    (value) => value > 0 && value < 1,
  ),
};
