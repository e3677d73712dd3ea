import { Activation, activate } from './activation';
import { LINE } from './block';
import { exp4 } from './math';

/** What turns a net's last layer into its answer. */
export enum Head {
  Identity,
  Softmax,
  Sigmoid,
  Vote,
}

function largestOf(first: usize, end: usize, stride: usize): v128 {
  let largest = v128.load(first);
  for (let at = first + stride; at < end; at += stride) largest = f32x4.pmax(largest, v128.load(at));
  return largest;
}

/** In place, down `lines` lines that are `stride` bytes apart. Terms under e⁻⁴⁰ become 0, never denormal. */
export function softmax(block: usize, stride: usize, lines: i32, vectors: i32): void {
  const negligible = f32x4.splat(-40);
  for (let first = block; first < block + <usize>vectors * 16; first += 16) {
    const end = first + <usize>lines * stride;
    const largest = largestOf(first, end, stride);
    let total = f32x4.splat(0);
    for (let at = first; at < end; at += stride) {
      const below = f32x4.sub(v128.load(at), largest);
      const term = v128.and(inline.always(exp4(below)), f32x4.gt(below, negligible));
      v128.store(at, term);
      total = f32x4.add(total, term);
    }
    for (let at = first; at < end; at += stride) v128.store(at, f32x4.div(v128.load(at), total));
  }
}

/** 1 for the largest line and 0 for the others. */
function vote(block: usize, lines: i32, vectors: i32): void {
  for (let first = block; first < block + <usize>vectors * 16; first += 16) {
    const end = first + <usize>lines * LINE;
    const largest = largestOf(first, end, LINE);
    for (let at = first; at < end; at += LINE) {
      v128.store(at, v128.and(f32x4.splat(1), f32x4.eq(v128.load(at), largest)));
    }
  }
}

export function applyHead(head: Head, block: usize, lines: i32, vectors: i32): void {
  if (head === Head.Softmax) softmax(block, LINE, lines, vectors);
  else if (head === Head.Sigmoid) activate(Activation.Sigmoid, block, lines, vectors);
  else if (head === Head.Vote) vote(block, lines, vectors);
}
