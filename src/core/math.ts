// In float32 precision, and the same on every engine, which `Math.exp` and `Math.log` are not.
import { cache } from './cache.js';

export const exp = (x: number): number => cache().kernels.exp(x);
export const log = (x: number): number => cache().kernels.log(x);
