// From raw float64 cells to a net's inputs. src/core/encoder.ts describes the operations.
import { clamp, LINE, mulAdd, vectorsFor } from './block';

enum Operation {
  Ramp,
  Squash,
  Equals,
  Missing,
}

@unmanaged
class Field {
  period: f64;
  origin: f64;
  scale: f64;
  fill: f32;
  cell: usize;
  inputs: usize;
  inputsEnd: usize;
}

@unmanaged
class Input {
  operation: Operation;
  offset: f32;
  slope: f32;
  low: f32;
  high: f32;
}

@unmanaged
export class Encoder {
  fields: usize;
  fieldsEnd: usize;
  rowBytes: usize;
}

/** For the block in hand: its rows' addresses, and one field's values and gaps. */
const ADDRESSES = memory.data(<i32>LINE, 16);
const VALUES = memory.data(<i32>LINE, 16);
const GAPS = memory.data(<i32>LINE, 16);

/** Two cells, centred in float64 so that a huge offset costs no precision. */
function centredPair(cells: v128, period: f64, origin: v128, scale: v128): v128 {
  if (period > 0) {
    const length = f64x2.splat(period);
    cells = f64x2.sub(cells, f64x2.mul(length, f64x2.floor(f64x2.div(cells, length))));
  }
  return f32x4.demote_f64x2_zero(f64x2.mul(f64x2.sub(cells, origin), scale));
}

function ramp(value: v128, offset: v128, slope: v128, low: v128, high: v128): v128 {
  return inline.always(clamp(f32x4.mul(f32x4.sub(value, offset), slope), low, high));
}

function operate(
  operation: Operation,
  value: v128,
  gaps: v128,
  offset: v128,
  slope: v128,
  low: v128,
  high: v128,
): v128 {
  if (operation <= Operation.Squash) {
    const z = inline.always(ramp(value, offset, slope, low, high));
    if (operation === Operation.Ramp) return z;
    return f32x4.div(z, f32x4.sqrt(mulAdd(f32x4.splat(1), f32x4.mul(z, z), f32x4.splat(1.0 / 9))));
  }
  if (operation === Operation.Missing) return v128.bitselect(high, low, gaps);
  return v128.and(v128.bitselect(high, low, f32x4.eq(value, offset)), f32x4.ge(value, f32x4.splat(0)));
}

function gatherPair(addresses: usize, cell: usize): v128 {
  return v128.load64_lane(load<usize>(addresses, 4) + cell, v128.load64_zero(load<usize>(addresses) + cell), 1);
}

function gatherField(field: Field, bytes: usize): void {
  const cell = field.cell;
  const period = field.period;
  const origin = f64x2.splat(field.origin);
  const scale = f64x2.splat(field.scale);
  const fill = f32x4.splat(field.fill);
  for (let at: usize = 0; at < bytes; at += 16) {
    const front = inline.always(centredPair(gatherPair(ADDRESSES + at, cell), period, origin, scale));
    const back = inline.always(centredPair(gatherPair(ADDRESSES + at + 8, cell), period, origin, scale));
    const cells = f64x2.shuffle(front, back, 0, 2);
    const gaps = f32x4.ne(cells, cells);
    v128.store(at, gaps, GAPS);
    v128.store(at, v128.bitselect(fill, cells, gaps), VALUES);
  }
}

function fillLine(input: Input, line: usize, bytes: usize): void {
  const operation = input.operation;
  const offset = f32x4.splat(input.offset);
  const slope = f32x4.splat(input.slope);
  const low = f32x4.splat(input.low);
  const high = f32x4.splat(input.high);
  // Most inputs are ramps, which get a loop without a choice in it.
  if (operation === Operation.Ramp) {
    for (let at: usize = 0; at < bytes; at += 16) {
      v128.store(line + at, inline.always(ramp(v128.load(at, VALUES), offset, slope, low, high)));
    }
    return;
  }
  for (let at: usize = 0; at < bytes; at += 16) {
    const value = v128.load(at, VALUES);
    v128.store(line + at, inline.always(operate(operation, value, v128.load(at, GAPS), offset, slope, low, high)));
  }
}

/** Encodes the `count` rows listed at `rows` into a block. Copies of the last row fill the last vector. */
export function encodeBlock(encoder: Encoder, cells: usize, rows: usize, count: i32, block: usize): void {
  const bytes = <usize>vectorsFor(count) * 16;
  for (let at: usize = 0; at < bytes; at += 4) {
    store<usize>(at, cells + load<usize>(rows + min(at, <usize>(count - 1) * 4)) * encoder.rowBytes, ADDRESSES);
  }
  for (let at = encoder.fields; at < encoder.fieldsEnd; at += offsetof<Field>()) {
    const field = changetype<Field>(at);
    gatherField(field, bytes);
    for (let input = field.inputs; input < field.inputsEnd; input += offsetof<Input>()) {
      fillLine(changetype<Input>(input), block, bytes);
      block += LINE;
    }
  }
}

/** Encodes one row into consecutive floats. */
export function encodeRow(encoder: Encoder, row: usize, out: usize): void {
  for (let at = encoder.fields, last = encoder.fieldsEnd; at < last; at += offsetof<Field>()) {
    const field = changetype<Field>(at);
    const raw = v128.load64_splat(row + field.cell);
    const period = field.period;
    const origin = f64x2.splat(field.origin);
    const scale = f64x2.splat(field.scale);
    const cell = inline.always(centredPair(raw, period, origin, scale));
    const gap = f32x4.ne(cell, cell);
    const value = v128.any_true(gap) ? f32x4.splat(field.fill) : cell;
    for (let next = field.inputs, end = field.inputsEnd; next < end; next += offsetof<Input>()) {
      const input = changetype<Input>(next);
      const operation = input.operation;
      const offset = f32x4.splat(input.offset);
      const slope = f32x4.splat(input.slope);
      const low = f32x4.splat(input.low);
      const high = f32x4.splat(input.high);
      v128.store32_lane(out, inline.always(operate(operation, value, gap, offset, slope, low, high)), 0);
      out += 4;
    }
  }
}
