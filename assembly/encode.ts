// From raw float64 cells to a net's inputs. src/core/encoder.ts describes the operations.
import { clamp, LINE, mulAdd } from './block';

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

/** One cell from each of two rows, centred in float64 so that a huge offset costs no precision. */
function centredPair(field: Field, first: usize, second: usize): v128 {
  let x = v128.load64_lane(second + field.cell, v128.load64_zero(first + field.cell), 1);
  if (field.period > 0) {
    const period = f64x2.splat(field.period);
    x = f64x2.sub(x, f64x2.mul(period, f64x2.floor(f64x2.div(x, period))));
  }
  return f32x4.demote_f64x2_zero(f64x2.mul(f64x2.sub(x, f64x2.splat(field.origin)), f64x2.splat(field.scale)));
}

function operate(input: Input, value: v128, gaps: v128): v128 {
  const offset = f32x4.splat(input.offset);
  const low = f32x4.splat(input.low);
  const high = f32x4.splat(input.high);
  if (input.operation <= Operation.Squash) {
    const z = clamp(f32x4.mul(f32x4.sub(value, offset), f32x4.splat(input.slope)), low, high);
    if (input.operation === Operation.Ramp) return z;
    return f32x4.div(z, f32x4.sqrt(mulAdd(f32x4.splat(1), f32x4.mul(z, z), f32x4.splat(1.0 / 9))));
  }
  if (input.operation === Operation.Missing) return v128.bitselect(high, low, gaps);
  return v128.and(v128.bitselect(high, low, f32x4.eq(value, offset)), f32x4.ge(value, f32x4.splat(0)));
}

function encodeVector(encoder: Encoder, isOneRow: bool, a: usize, b: usize, c: usize, d: usize, out: usize): void {
  for (let at = encoder.fields; at < encoder.fieldsEnd; at += offsetof<Field>()) {
    const field = changetype<Field>(at);
    const front = inline.always(centredPair(field, a, b));
    const cells = isOneRow ? front : f64x2.shuffle(front, inline.always(centredPair(field, c, d)), 0, 2);
    const gaps = f32x4.ne(cells, cells);
    const value = v128.bitselect(f32x4.splat(field.fill), cells, gaps);
    const end = field.inputsEnd;
    for (let input = field.inputs; input < end; input += offsetof<Input>()) {
      v128.store(out, inline.always(operate(changetype<Input>(input), value, gaps)));
      out += isOneRow ? 4 : LINE;
    }
  }
}

function rowAt(encoder: Encoder, cells: usize, rows: usize, index: i32): usize {
  return cells + load<usize>(rows + <usize>index * 4) * encoder.rowBytes;
}

/** Encodes the `count` rows listed at `rows` into a block. Copies of the last row fill the last vector. */
export function encodeBlock(encoder: Encoder, cells: usize, rows: usize, count: i32, block: usize): void {
  for (let row = 0; row < count; row += 4) {
    const a = rowAt(encoder, cells, rows, row);
    const b = rowAt(encoder, cells, rows, min(row + 1, count - 1));
    const c = rowAt(encoder, cells, rows, min(row + 2, count - 1));
    const d = rowAt(encoder, cells, rows, min(row + 3, count - 1));
    inline.always(encodeVector(encoder, false, a, b, c, d, block + <usize>row * 4));
  }
}

/** Encodes one row into consecutive floats, and overwrites three more. */
export function encodeRow(encoder: Encoder, row: usize, out: usize): void {
  inline.always(encodeVector(encoder, true, row, row, row, row, out));
}
