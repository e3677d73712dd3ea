// Numbers as people read them.
export const toDigits = (value: number, digits: number): number => Number(value.toPrecision(digits));
export const figure = (value: number): string => String(toDigits(value, 4));
export const percent = (share: number): string => `${(100 * share).toFixed(1)}%`;
export const counted = (count: number, noun: string): string =>
  `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;

export function sizeText(bytes: number): string {
  return bytes < 1e6 ? `${(bytes / 1e3).toFixed(1)} KB` : `${(bytes / 1e6).toFixed(1)} MB`;
}
