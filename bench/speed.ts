import { runSections } from '../reproduce/sections.js';
import { MISSED } from './accuracy-goals.js';
import { compressionTime, onCredit } from './speed-defaults.js';
import { annealing, reloading, shapes } from './speed-growth.js';

const results = await runSections(
  'bench:speed',
  'Holds nonet to its targets for time and memory. Exits with 1 on a miss.',
  {
    credit: onCredit,
    'compression-time': compressionTime,
    annealing,
    reloading,
    shapes,
  },
);
if (results.some((text) => text.includes(MISSED))) process.exitCode = 1;
