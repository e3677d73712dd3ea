// The module that trains and clusters.

// These are exported so that the optimiser keeps them apart: engines speed up short, often-called functions soonest.
export { activate, applySlope, passBackSingle } from './activation';
export { adamStep } from './adam';
export { assignSoftly } from './assign';
export { conjugateIteration } from './conjugate-gradient';
export { descend, rateAt } from './descent';
export { distancePanel, dotPanel, PANEL } from './distances';
export { addDots } from './dots';
export { loadExamples } from './examples';
export { blockOf } from './feed';
export { LBFGS_MEMORY, lbfgsIteration } from './lbfgs';
export { judgeStep } from './line-search';
export { addLookedUpGradient, lookUp } from './lookup';
export { writeEntries } from './lookup-plan';
export { foldGradient, tabulate } from './lookup-table';
export { exp, log } from './math';
export { addDecay, shrinkFirstLayers } from './penalty';
export { measurePoint, setPoint, sumFewPoints, sumPoints, takeLogs } from './points';
export { layerProduct, weightedLines } from './product';
export { drawToFront, randomBits } from './random';
export { copyRowWeights, learnRows } from './row-team';
export { shelve } from './shelf';
export { learnBlock, lossOfLearnt, scoreBlock } from './team';
export { combine } from './vector';

export const heapBase: usize = __heap_base;
