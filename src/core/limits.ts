import { NonetError } from './error.js';

/** The most that nonet takes of each thing. docs/data.md states them for users. */
export const LIMITS = {
  rows: 20_000_000,
  columns: 5_000,
  cells: 200_000_000,
  classes: 1_000,
  'groups that share a layer': 2_000,
  members: 1_000_000,
  weights: 100_000_000,
  'bytes of CSV': 500_000_000,
  'bytes of model file': 1_000_000_000,
  'bytes of ONNX': 200_000_000,
  'parts of an ONNX file': 1_000_000,
} as const;

export function checkLimit(what: keyof typeof LIMITS, count: number): void {
  if (count <= LIMITS[what]) return;
  const [given, limit] = [count, LIMITS[what]].map((value) => value.toLocaleString('en'));
  throw new NonetError('too-large', `${given} ${what} is more than nonet's limit of ${limit}`);
}
