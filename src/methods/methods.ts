import { bagging } from './bagging.js';
import { baggingByGroup } from './groups.js';
import type { Recipe, RecipeOptions } from './recipe.js';
import { shared } from './shared.js';

export interface Method {
  /** For a table without groups, and for one with them. A method lacks the one that it cannot do. */
  plain?: Recipe;
  byGroup?: Recipe;
  /** The recipe options that it takes. Others are refused by name. */
  options: readonly (keyof RecipeOptions)[];
}

const NET_OPTIONS = [
  'nets',
  'hidden',
  'activation',
  'optimizer',
  'rate',
  'epochs',
  'batch',
  'schedule',
  'l1',
  'l2',
] as const;
const HOLD_OUT_OPTIONS = ['resample', 'earlyStopping', 'patience'] as const;

const TABLE = {
  bagging: { plain: bagging, byGroup: baggingByGroup, options: [...NET_OPTIONS, ...HOLD_OUT_OPTIONS, 'combine'] },
  shared: { byGroup: shared, options: [...NET_OPTIONS, ...HOLD_OUT_OPTIONS] },
} satisfies Record<string, Method>;

export type MethodName = keyof typeof TABLE;
export const METHODS: Record<MethodName, Method> = TABLE;
