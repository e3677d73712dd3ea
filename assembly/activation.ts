import { clamp, LINE, mulAdd } from './block';

export enum Activation {
  Relu,
  Tanh,
  Sigmoid,
}

// A minimax fit of degree 7/6 for relative error, scaled so that the numerator's leading coefficient is 1.
// biome-ignore format: one polynomial a line
const TANH = memory.data<f32>([
  579.2997, 31245.36, 253793.4,
  36.234825, 5356.338, 115841.62,
  -7.1368885, 7.1368885, 0.5, 1,
]);

/** tanh as a rational function with relative error under 2e-6. It saturates at exactly ±1. */
function squashLines(block: usize, lines: i32, vectors: i32, asSigmoid: bool): void {
  const p2 = v128.load32_splat(TANH, 0);
  const p1 = v128.load32_splat(TANH, 4);
  const both0 = v128.load32_splat(TANH, 8);
  const q3 = v128.load32_splat(TANH, 12);
  const q2 = v128.load32_splat(TANH, 16);
  const q1 = v128.load32_splat(TANH, 20);
  const low = v128.load32_splat(TANH, 24);
  const high = v128.load32_splat(TANH, 28);
  const half = v128.load32_splat(TANH, 32);
  do {
    let at = block;
    const end = block + <usize>vectors * 16;
    do {
      const x = clamp(asSigmoid ? f32x4.mul(v128.load(at), half) : v128.load(at), low, high);
      const u = f32x4.mul(x, x);
      const p = mulAdd(both0, mulAdd(p1, f32x4.add(p2, u), u), u);
      const q = mulAdd(both0, mulAdd(q1, mulAdd(q2, q3, u), u), u);
      const tanh = f32x4.div(f32x4.mul(x, p), q);
      v128.store(at, asSigmoid ? mulAdd(half, half, tanh) : tanh);
      at += 16;
    } while (at < end);
    block += LINE;
  } while (--lines);
}

/** The products apply ReLU themselves, as a floor on what they store. */
export function floorOf(activation: Activation, isHidden: bool): f32 {
  return isHidden && activation === Activation.Relu ? 0 : -Infinity;
}

export function activate(activation: Activation, block: usize, lines: i32, vectors: i32): void {
  if (activation === Activation.Tanh) inline.always(squashLines(block, lines, vectors, false));
  else if (activation === Activation.Sigmoid) inline.always(squashLines(block, lines, vectors, true));
}

function slopeLines(
  activation: Activation,
  isSingle: bool,
  from: usize,
  factors: usize,
  deltas: usize,
  outputs: usize,
  lines: i32,
  vectors: i32,
): void {
  const one = v128.load32_splat(TANH, 36);
  const zero = f32x4.splat(0);
  const bytes = <usize>vectors * 16;
  for (; lines; lines--, factors += 4, deltas += LINE, outputs += LINE) {
    const factor = isSingle ? v128.load32_splat(factors) : one;
    let at: usize = 0;
    do {
      const h = v128.load(outputs + at);
      let delta = isSingle ? f32x4.mul(factor, v128.load(from + at)) : v128.load(deltas + at);
      if (activation === Activation.Relu) delta = v128.and(delta, f32x4.gt(h, zero));
      else if (activation === Activation.Tanh) delta = f32x4.mul(delta, f32x4.sub(one, f32x4.mul(h, h)));
      else delta = f32x4.mul(delta, f32x4.mul(h, f32x4.sub(one, h)));
      v128.store(deltas + at, delta);
      at += 16;
    } while (at < bytes);
  }
}

function slopeOf(
  activation: Activation,
  isSingle: bool,
  from: usize,
  factors: usize,
  deltas: usize,
  outputs: usize,
  lines: i32,
  vectors: i32,
): void {
  if (activation === Activation.Relu) {
    inline.always(slopeLines(Activation.Relu, isSingle, from, factors, deltas, outputs, lines, vectors));
  } else if (activation === Activation.Tanh) {
    inline.always(slopeLines(Activation.Tanh, isSingle, from, factors, deltas, outputs, lines, vectors));
  } else inline.always(slopeLines(Activation.Sigmoid, isSingle, from, factors, deltas, outputs, lines, vectors));
}

/** Multiplies `deltas` by the activation's derivative, which its `outputs` determine. */
export function applySlope(activation: Activation, deltas: usize, outputs: usize, lines: i32, vectors: i32): void {
  inline.always(slopeOf(activation, false, 0, 0, deltas, outputs, lines, vectors));
}

/** Passes one unit's deltas, at `from`, back through its `weights` and the derivative, in one sweep. */
export function passBackSingle(
  activation: Activation,
  from: usize,
  weights: usize,
  deltas: usize,
  outputs: usize,
  lines: i32,
  vectors: i32,
): void {
  inline.always(slopeOf(activation, true, from, weights, deltas, outputs, lines, vectors));
}
