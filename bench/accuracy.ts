import { compression } from './accuracy-compression.js';
import { groups } from './accuracy-groups.js';
import { unseenTables } from './accuracy-rivals.js';
import { addedAddresses, beyondTheRange, largeTable } from './accuracy-synthetic.js';
import { defaultLosses, paperSetUp } from './accuracy-tables.js';
import { holdToTargets } from './hold.js';

await holdToTargets('bench:accuracy', 'accuracy', {
  'paper-set-up': paperSetUp,
  defaults: defaultLosses,
  'large-table': () => largeTable(),
  extrapolation: beyondTheRange,
  addresses: addedAddresses,
  'unseen-tables': unseenTables,
  compression,
  groups,
});
