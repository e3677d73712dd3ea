// What a valid model file holds. docs/model-format.md describes it.
import { inputCount, OPERATIONS } from '../core/encoder.js';
import { type Formula, outputCount } from '../core/formula.js';
import { ACTIVATIONS, HEADS, type Net } from '../core/net.js';
import { groupCellOf } from './evaluator.js';
import { COLUMN_TYPES, type Spec, type SpreadNet } from './spec.js';

/** Nets of one shape, whose weights share tensors. */
export interface Stack extends Omit<Net, 'weights'> {
  count: number;
}

export interface Metadata extends Omit<Spec, 'formula' | 'spreadNet'> {
  formula: Omit<Formula, 'nets'>;
  stacks: Stack[];
  spread?: Omit<SpreadNet, 'net'> & { stack: Stack };
}

type Check = (value: unknown) => boolean;

function object(fields: Record<string, Check>): Check {
  const entries = Object.entries(fields);
  return (value) => Object(value) === value && entries.every(([key, check]) => check((value as never)[key]));
}

function tuple(...checks: Check[]): Check {
  return (value) =>
    Array.isArray(value) && value.length === checks.length && checks.every((check, index) => check(value[index]));
}

function array(check: Check): Check {
  return (value) => Array.isArray(value) && value.every(check);
}

function optional(check: Check): Check {
  return (value) => value === undefined || check(value);
}

function oneOf(values: readonly unknown[]): Check {
  return (value) => values.includes(value);
}

/** Only what prediction relies on is checked; the rest is carried as it is. */
export function isMetadata(metadata: unknown): metadata is Metadata {
  const number: Check = Number.isFinite;
  const count: Check = (value) => Number.isInteger(value) && (value as number) >= 0;
  const text: Check = (value) => typeof value === 'string';
  const labels = optional(array((value) => value !== null && Object(value) !== value));
  const absent = oneOf([undefined]);
  const numbers = array(number);
  const pair = tuple(number, number);
  const stack = object({ count, sizes: array(count), activation: oneOf(ACTIVATIONS) });
  const description = object({
    columns: array(object({ name: text, type: oneOf(COLUMN_TYPES), levels: labels })),
    targets: array(text),
    labels,
    // `model.info` derives these.
    task: absent,
    nets: absent,
    parameters: absent,
    method: text,
    notices: array(text),
  });
  const inputs = array(tuple(oneOf(OPERATIONS), number, number, number, number));
  const cellUnits = optional(array(pair));
  const formula = object({
    cells: count,
    encoder: array(object({ cell: count, period: number, origin: number, scale: number, fill: number, inputs })),
    head: oneOf(HEADS),
    mixtures: array(object({ nets: array(count), shares: numbers, shifts: numbers, scales: numbers, cellUnits })),
    terms: array(object({ cell: count, ramp: optional(pair), values: array(numbers) })),
    floors: array((value) => value === null || number(value)),
  });
  return object({
    description,
    formula,
    calibrations: array(
      object({ base: number, slope: number, least: number, ranks: numbers, ratios: numbers, widths: numbers }),
    ),
    groupTemperature: optional(number),
    stacks: array(stack),
    spread: optional(object({ stack, offsets: numbers, lows: numbers, highs: numbers })),
  })(metadata);
}

/** Whether every size and index agrees with the others. The kernels trust that they do. */
export function isConsistent({ description, formula, calibrations, spreadNet }: Spec): boolean {
  const { cells, encoder, nets, mixtures, terms, floors } = formula;
  const { columns, labels, targets } = description;
  const [inputs, outputs] = [inputCount(encoder), floors.length];
  const have = (length: number, ...arrays: unknown[][]): boolean => arrays.every((array) => array.length === length);
  const fits = (net: Net, last: number): boolean => net.sizes[0] <= inputs && outputCount(net) === last;
  return (
    have(cells, columns) &&
    columns.every(({ type, levels }) => type !== 'number' || !levels) &&
    (formula.head === 'identity' ? !labels : !!labels && have(1, targets)) &&
    have(outputs, labels ?? targets) &&
    [...encoder, ...terms].every(({ cell }) => cell < cells) &&
    terms.every(({ values }) => values.length > 0 && values.every((row) => have(outputs, row))) &&
    nets.every((net) => fits(net, outputs)) &&
    have(mixtures.length - 1, columns[groupCellOf(columns)]?.levels ?? []) &&
    mixtures.every(
      (mixture) =>
        mixture.nets.length > 0 &&
        mixture.nets.every((net) => net < nets.length) &&
        have(mixture.nets.length, mixture.shares) &&
        mixture.shares.every((share) => share >= 0) &&
        have(outputs, mixture.shifts, mixture.scales) &&
        (!mixture.cellUnits || have(cells, mixture.cellUnits)) &&
        mixture.nets.length <= nets.length,
    ) &&
    calibrations.length % outputs === 0 &&
    calibrations.every(
      ({ ranks, ratios, widths }) => ranks[0] === 1 && have(ranks.length, ratios) && have(mixtures.length, widths),
    ) &&
    (!spreadNet ||
      (fits(spreadNet.net, targets.length) && have(targets.length, spreadNet.offsets, spreadNet.lows, spreadNet.highs)))
  );
}
