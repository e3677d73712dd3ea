import { meetsContract } from './support/contract.js';

const quick = { nets: 5, epochs: 40 };
const paper = { nets: 6, hidden: [5], activation: 'tanh', resample: 'bootstrap', encode: 'standard' };

meetsContract('bagging for a number', { target: 'price', ...quick }, { nets: 3, probes: 2000 });
meetsContract('bagging for classes', { target: 'band', ...quick }, { nets: 2, probes: 2000 });
meetsContract('bagging for two numbers', { target: ['price', 'rent'], ...quick });
meetsContract('bagging by vote', { target: 'band', combine: 'vote', ...quick });
meetsContract('conjugate gradient', { target: 'price', optimizer: 'cg', ...paper }, { nets: 2, method: 'select' });
meetsContract('L-BFGS with sigmoids', { target: 'band', optimizer: 'lbfgs', ...paper, activation: 'sigmoid' });
meetsContract('more nets than a block has lanes', {
  target: 'band',
  optimizer: 'lbfgs',
  ...paper,
  nets: 150,
  epochs: 20,
});
meetsContract('groups', { target: 'price', group: 'city' }, { nets: 3 });
meetsContract('scaled groups', { target: 'price', group: 'city', scaleGroups: true }, { nets: 2, retrain: 'after' });
meetsContract('groups of classes', { target: 'band', group: 'city' }, { nets: 3 });
meetsContract('a shared layer', { target: 'price', group: 'city', method: 'shared' }, { nets: 3 });
meetsContract('bagging row by row', { target: 'price', optimizer: 'sgd', ...quick });
meetsContract('DCIS', { target: 'band', method: 'dcis' });
meetsContract('negative correlation for classes', { target: 'band', method: 'ncl', ...quick });
meetsContract('negative correlation for two numbers', { target: ['price', 'rent'], method: 'ncl', ...quick });
meetsContract('AdaBoost for classes', { target: 'band', method: 'adaboost', ...quick });
meetsContract('AdaBoost for a number', { target: 'price', method: 'adaboost', ...quick });
meetsContract('arc-x4', { target: 'band', method: 'arc', ...quick });
meetsContract('CNNE for classes', { target: 'band', method: 'cnne' });
meetsContract('CNNE for a number', { target: 'price', method: 'cnne' });
