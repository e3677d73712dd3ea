import { mulAdd } from './block';
import { softmax } from './head';
import { log } from './math';

/**
 * Soft assignments: turns [clusters][4 × vectors] distances, in place, into memberships
 * in proportion to mass × exp(−beta × distance).
 */
export function assignSoftly(distances: usize, masses: usize, clusters: i32, vectors: i32, beta: f32): void {
  const pitch = <usize>vectors * 16;
  const factor = f32x4.splat(-beta);
  for (let cluster: usize = 0; cluster < <usize>clusters; cluster++) {
    const prior = f32x4.splat(log(max<f32>(load<f32>(masses + cluster * 4), 1e-30)));
    const line = distances + cluster * pitch;
    for (let at = line; at < line + pitch; at += 16) v128.store(at, mulAdd(prior, factor, v128.load(at)));
  }
  softmax(distances, pitch, clusters, vectors);
}
