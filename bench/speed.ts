import { holdToTargets } from './hold.js';
import { compressionTime } from './speed-defaults.js';
import { annealing, reloading } from './speed-growth.js';

await holdToTargets('bench:speed', 'time and memory', {
  'compression-time': compressionTime,
  annealing,
  reloading,
});
