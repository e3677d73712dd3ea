import { bagging } from './bagging.js';
import type { Recipe } from './recipe.js';

export const METHODS = { bagging } satisfies Record<string, Recipe>;

export type MethodName = keyof typeof METHODS;
