/** A prime above the limit on rows: its multiples visit every row once, in step with no pattern in the data. */
const STRIDE = 179_424_673;

/** Up to `size` of the values that pass `test`, from all over a column. */
export function sampleOf<T>(values: ArrayLike<T>, size: number, test: (value: T) => boolean): T[] {
  const sample: T[] = [];
  for (let step = 0, row = 0; step < values.length && sample.length < size; step++) {
    if (test(values[row])) sample.push(values[row]);
    row = (row + STRIDE) % values.length;
  }
  return sample;
}
