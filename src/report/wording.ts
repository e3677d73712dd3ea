// Words that the summary and the figures share.
import { toDigits } from '../core/wording.js';

export const listed = (names: readonly unknown[]): string =>
  new Intl.ListFormat('en-GB').format(names.map((name) => String(name)));

/** Three digits, with thousands parted. */
export const amount = (value: number): string =>
  Math.abs(value) >= 1000 && Math.abs(value) < 1e15
    ? toDigits(value, 3).toLocaleString('en')
    : String(toDigits(value, 3));

/** What an error or a difference is measured in. */
export const unitsOf = (targets: readonly string[]): string =>
  targets.length > 1 ? `, mean of ${targets.length} targets` : ` in ${targets[0]}`;
