import { runSections } from '../reproduce/sections.js';
import { compression } from './accuracy-compression.js';
import { MISSED } from './accuracy-goals.js';
import { groups } from './accuracy-groups.js';
import { unseenTables } from './accuracy-rivals.js';
import { addedAddresses, beyondTheRange, largeTable } from './accuracy-synthetic.js';
import { defaultLosses, paperSetUp } from './accuracy-tables.js';

const results = await runSections('bench:accuracy', 'Holds nonet to its accuracy targets. Exits with 1 on a miss.', {
  'paper-set-up': paperSetUp,
  defaults: defaultLosses,
  'large-table': () => largeTable(),
  extrapolation: beyondTheRange,
  addresses: addedAddresses,
  'unseen-tables': unseenTables,
  compression,
  groups,
});
if (results.some((text) => text.includes(MISSED))) process.exitCode = 1;
