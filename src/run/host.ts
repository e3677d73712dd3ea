import { trainingWasm } from '../core/generated/training.js';

/** Edge runtimes, which get the kernels as files, have no threads, and some throw on any use of a message channel. */
export const isEdge = (): boolean => typeof trainingWasm !== 'string';
