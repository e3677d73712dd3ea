// The shape of a model file's metadata. docs/model-format.md describes it.
import * as v from 'valibot';
import { OPERATIONS } from '../core/encoder.js';
import { ACTIVATIONS, HEADS } from '../core/net.js';
import { COLUMN_TYPES, type Description } from './spec.js';

const number = v.custom<number>(Number.isFinite);
const count = v.custom<number>((value) => Number.isInteger(value) && (value as number) >= 0);
const text = v.custom<string>((value) => typeof value === 'string');
const label = v.custom<string | number | boolean>((value) => value !== null && Object(value) !== value);
const numbers = v.array(number);
const pair = v.tuple([number, number]);
const stack = v.object({ count, sizes: v.array(count), activation: v.picklist(ACTIVATIONS) });

/** Only what prediction relies on is checked; the rest is carried as it is. */
const description = v.looseObject({
  columns: v.array(v.looseObject({ name: text, type: v.picklist(COLUMN_TYPES), levels: v.optional(v.array(label)) })),
  targets: v.array(text),
  labels: v.optional(v.array(label)),
  method: text,
  notices: v.array(text),
}) satisfies v.GenericSchema<Description>;

const formula = v.object({
  cells: count,
  encoder: v.array(
    v.object({
      cell: count,
      period: number,
      origin: number,
      scale: number,
      fill: number,
      inputs: v.array(v.tuple([v.picklist(OPERATIONS), number, number, number, number])),
    }),
  ),
  head: v.picklist(HEADS),
  mixtures: v.array(
    v.object({
      nets: v.array(count),
      shares: numbers,
      shifts: numbers,
      scales: numbers,
      cellUnits: v.optional(v.array(pair)),
    }),
  ),
  terms: v.array(v.object({ cell: count, ramp: v.optional(pair), values: v.array(numbers) })),
  floors: v.array(v.nullable(number)),
});

export const metadataSchema = v.object({
  description,
  formula,
  calibrations: v.array(
    v.object({ base: number, slope: number, least: number, ranks: numbers, ratios: numbers, widths: numbers }),
  ),
  groupTemperature: v.optional(number),
  stacks: v.array(stack),
  spread: v.optional(v.object({ stack, offsets: numbers, lows: numbers, highs: numbers })),
});

export type Metadata = v.InferOutput<typeof metadataSchema>;
export type Stack = v.InferOutput<typeof stack>;
