/** Prints the SIMD peak from a process of its own, so that it has the same core and Node binary as the contenders. */
import { measurePeak } from './peak.js';

console.log(JSON.stringify(measurePeak()));
