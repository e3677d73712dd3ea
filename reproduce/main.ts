import { biasAndVariance, errorByClusters } from './boston.js';
import { byEpochs, byHiddenUnits, errorsAndSizes, onRawTables, silencing } from './dcis.js';
import { errorOnTasks, retrainingMoments } from './multitask.js';
import { runSections } from './sections.js';
import { EXAM, TOURISM } from './tasks.js';

await runSections('reproduce', "Reruns the papers' experiments. docs/papers.md explains them.", {
  'bias-variance': biasAndVariance,
  'boston-clusters': errorByClusters,
  'tourism-clusters': (conditions) => errorOnTasks(TOURISM, conditions),
  'exam-clusters': (conditions) => errorOnTasks(EXAM, conditions),
  'retraining-moments': retrainingMoments,
  'dcis-rivals': errorsAndSizes,
  'dcis-silencing': silencing,
  'dcis-epochs': byEpochs,
  'dcis-units': byHiddenUnits,
  'method-defaults': onRawTables,
});
