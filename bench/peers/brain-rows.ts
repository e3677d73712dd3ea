/** brain.js's own training: back-propagation with an update after every row. */
import { NeuralNetwork } from './brain.js';

export function trainWithBrain(
  examples: { input: number[]; output: number[] }[],
  hidden: number,
  iterations: number,
  learningRate: number,
): (input: number[]) => number[] {
  const network = new NeuralNetwork<number[], number[]>({ hiddenLayers: [hidden], activation: 'sigmoid' });
  network.train(examples, { iterations, learningRate, errorThresh: Number.MIN_VALUE });
  return (input) => network.run(input);
}
