import type { Shown } from '../trim.js';
import type { Picker } from './canvas.js';

/** Nothing to pick where there is one output. Of two classes, the second is usually the one of interest. */
export function outputPickers({ outputs, info: { labels } }: Shown): Picker[] {
  const first = Number(labels?.length === 2);
  return outputs.length > 1 ? [{ label: labels ? 'Class' : 'Target', names: outputs, first }] : [];
}
