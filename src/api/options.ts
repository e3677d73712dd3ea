// Every option, declared once for the library and the command line.
import { ASSIGNMENTS, type ClusterSettings } from '../cluster/clustering.js';
import { DISTANCES } from '../cluster/space.js';
import { type CompressSettings, RETRAININGS } from '../compress/options.js';
import { ACTIVATIONS } from '../core/net.js';
import type { Data } from '../data/sheet.js';
import { METHODS, type MethodName, RIVALS } from '../methods/methods.js';
import type { RecipeOptions } from '../methods/recipe.js';
import { RESAMPLINGS } from '../methods/resample.js';
import type { GroupScaling } from '../methods/units.js';
import { OPTIMIZERS } from '../net/job.js';
import type { RunOptions } from '../run/run.js';
import type { CsvOptions } from '../table/csv.js';
import type { Roles } from '../table/dataset.js';
import { ENCODINGS, type Encoding } from '../table/fit-encoder.js';
import { TASKS } from '../table/targets.js';
import {
  columnName,
  columnNames,
  droppable,
  type Option,
  type OptionTable,
  oneOf,
  or,
  programmatic,
  real,
  someOf,
  toggle,
  whole,
  widths,
} from './option-kinds.js';

export interface CommonOptions extends RunOptions {
  /** One seed gives the same bits everywhere. The default is 1. */
  seed?: number;
}

export interface TrainOptions extends Roles, RecipeOptions, CommonOptions {
  method?: MethodName;
  /** How columns become inputs. */
  encode?: Encoding;
  /** Whether to standardise within each group. 'auto' does where the groups' scales or levels are far apart. */
  scaleGroups?: GroupScaling;
  /** Rows to stop on, in place of held-out ones. */
  validation?: Data;
}

export interface CompareOptions extends Omit<TrainOptions, 'method' | 'group' | 'scaleGroups' | 'validation'> {
  /** Left out: every method that can do the task. */
  methods?: readonly MethodName[];
  /** The default is 5. */
  folds?: number;
}

export interface CompressOptions extends CompressSettings, CommonOptions {}

export interface ClusterOptions extends ClusterSettings, CommonOptions {}

export const DEFAULT_SEED = 1;

const COMMON_OPTIONS: OptionTable<CommonOptions> = {
  seed: whole('one seed gives the same result everywhere (default 1)', 0, 2 ** 32 - 1),
  threads: whole('the most threads to use', 1, 1024),
  queue: programmatic('what redisQueue gives', (value) => typeof value === 'function'),
  signal: programmatic('an AbortSignal', (value) => typeof (value as AbortSignal)?.aborted === 'boolean'),
  onProgress: programmatic('a function', (value) => typeof value === 'function'),
};

export const CSV_OPTIONS: OptionTable<CsvOptions> = /* @__PURE__ */ droppable(() => ({
  separator: {
    help: 'the character between cells, or "tab" (default: found from the file)',
    expects: 'one character that is not a quote or a line end',
    accepts: (value) => typeof value === 'string' && /^[^"\r\n]$/.test(value),
    flag: { placeholder: 'character', parse: (text) => (text === 'tab' || text === '\\t' ? '\t' : text) },
  },
  decimal: { ...oneOf('', ['.', ',']), help: 'the decimal mark, "." or ",", where the file leaves it in doubt' },
  dateOrder: oneOf('the order in dates such as 3/4/2020', ['dmy', 'mdy']),
}));

const penalty = (help: string): Option => real(help, 'a number, 0 or more', (value) => value >= 0);

export const TRAIN_OPTIONS: OptionTable<TrainOptions> = {
  target: columnNames('the column to predict, or several numeric ones'),
  task: oneOf('left out, it is inferred from the target', TASKS),
  ignore: columnNames('columns to leave out'),
  categories: columnNames('columns to read as labels though they look like numbers or identifiers'),
  weight: columnName("a column with each row's weight"),
  holdOutBy: or(
    columnName('a column whose rows are held out together (default: a repeating identifier or a date)'),
    false,
  ),
  group: columnName('a column that splits the rows into related tasks'),
  scaleGroups: oneOf('whether to standardise within each group', ['auto', true, false]),
  method: oneOf('how the ensemble is built', Object.keys(METHODS)),
  nets: whole('how many nets to train', 1, 10_000),
  hidden: widths("the hidden layers' widths, such as 32,16"),
  activation: oneOf("the hidden units' function", ACTIVATIONS),
  optimizer: oneOf('how the weights are fitted', OPTIMIZERS),
  rate: real('the peak learning rate', 'a number above 0', (value) => value > 0),
  epochs: whole("passes over each net's rows", 1, 1e7),
  batch: or(whole('rows for each update, or "full"', 1, 1e8), 'full'),
  schedule: oneOf('how the rate changes', ['decay', 'constant']),
  l1: penalty('how fast first-layer weights shrink toward 0'),
  l2: penalty('weight decay'),
  resample: oneOf('which rows each net trains on', RESAMPLINGS),
  earlyStopping: toggle('keep the weights that did best on held-out rows'),
  patience: whole("epochs without a gain that end a net's training", 1, 1e7),
  validation: programmatic(
    'a table, an array of objects, or { x, y }',
    (value) => typeof value === 'object' && value !== null,
  ),
  combine: oneOf("how a classifier's nets are combined", ['mean', 'vote']),
  lambda: real('the strength of negative correlation', 'a number from 0 to 1', (value) => value >= 0 && value <= 1),
  silenceEpochs: whole("passes in DCIS's second partial training; 0 leaves it out", 0, 1e7),
  finalEpochs: whole('the most passes in the last training of DCIS and CNNE; 0 leaves it out', 0, 1e7),
  encode: oneOf('how columns become inputs', ENCODINGS),
  ...COMMON_OPTIONS,
};

export const COMPARE_OPTIONS: OptionTable<CompareOptions> = /* @__PURE__ */ droppable(() => {
  const { method, group, scaleGroups, validation, ...shared } = TRAIN_OPTIONS;
  return {
    methods: someOf('the methods to try (default: all that can do the task)', RIVALS),
    folds: whole('how many folds to test on (default 5)', 3, 100),
    ...shared,
  };
});

const distance = oneOf('how far apart two members are', DISTANCES);
const assignment = oneOf('whether a member can belong to several clusters', ASSIGNMENTS);

export const COMPRESS_OPTIONS: OptionTable<CompressOptions> = {
  nets: whole('how many nets to keep (default: the fewest that stay faithful)', 1, 1000),
  hidden: widths('a smaller shape for the new nets, such as 16,8'),
  method: oneOf('how the representatives are found', ['anneal', 'kmeans', 'select']),
  retrain: oneOf('when and how they are fitted', RETRAININGS),
  recluster: whole('with retrain "after", rounds of reassigning members to the new nets', 0, 100),
  distance,
  assignment,
  probes: whole('made-up rows to add to the real ones (default 20000)', 0, 1e7),
  ...COMMON_OPTIONS,
};

export const CLUSTER_OPTIONS: OptionTable<ClusterOptions> = /* @__PURE__ */ droppable(() => ({
  clusters: whole('how many clusters to find', 1, 1000),
  method: oneOf('how they are found', ['anneal', 'kmeans']),
  distance,
  assignment,
  ...COMMON_OPTIONS,
}));
