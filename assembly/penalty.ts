// Penalties on weights. Biases are never penalised.
import { clamp, mulAdd, sumLanes } from './block';
import { Layer } from './net';
import { Team } from './team';

const LANES = memory.data<i32>([0, 4, 8, 12]);

function bytesOf(layer: Layer): usize {
  return <usize>(layer.inputs * layer.units) * 4;
}

/** The vector at `at`, with zeros from `end` on. */
function loadBefore(at: usize, end: usize): v128 {
  return v128.and(v128.load(at), i32x4.lt_s(v128.load(LANES), i32x4.splat(<i32>(end - at))));
}

/** Moves each first-layer weight toward 0 by `amount`, which switches off inputs that do not help. */
export function shrinkFirstLayers(team: Team, amount: f32): void {
  const low = f32x4.splat(-amount);
  const high = f32x4.splat(amount);
  for (let index = 0; index < team.count; index++) {
    const layer = team.learner(index).net.layer(0);
    const end = layer.weights + bytesOf(layer);
    let at = layer.weights;
    for (; at + 16 <= end; at += 16) v128.store(at, f32x4.sub(v128.load(at), clamp(v128.load(at), low, high)));
    v128.store(at, f32x4.sub(v128.load(at), clamp(loadBefore(at, end), low, high)));
  }
}

/** Adds the gradient of ½ × strength × Σ share × weight², and returns that penalty. */
export function addDecay(team: Team, strength: f32): f64 {
  let squares = f32x4.splat(0);
  for (let index = 0; index < team.count; index++) {
    const learner = team.learner(index);
    const factor = f32x4.splat(strength * learner.share);
    for (let depth = 0; depth < learner.net.depth; depth++) {
      const layer = learner.net.layer(depth);
      const end = layer.weights + bytesOf(layer);
      for (let at = layer.weights; at < end; at += 16) {
        const weights = loadBefore(at, end);
        const gradient = f32x4.mul(factor, weights);
        v128.store(at + team.toGradient, f32x4.add(v128.load(at + team.toGradient), gradient));
        squares = mulAdd(squares, gradient, weights);
      }
    }
  }
  return 0.5 * <f64>sumLanes(squares);
}
