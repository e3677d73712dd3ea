// The names of an imported model's columns, targets and classes.
import { times } from '../core/arrays.js';
import { NonetError, quote } from '../core/error.js';
import { outputCount } from '../core/formula.js';
import { checkLimit } from '../core/limits.js';
import type { Description } from '../model/spec.js';
import { unfit } from './onnx-file.js';
import type { Member } from './onnx-member.js';
import type { ImportOptions } from './options.js';

/** A list from the options, else the one that the files agree on. */
function listOf<T>(option: string, given: T[] | undefined, found: (T[] | undefined)[], count: number): T[] | undefined {
  const lists = found.filter((list) => list !== undefined);
  if (new Set(lists.map((list) => JSON.stringify(list))).size > 1) throw unfit(`the files have different ${option}`);
  const list = given ?? lists[0];
  const places = new Map(lists[0]?.map((name, place) => [String(name), place]));
  if (given?.some((name, place) => (places.get(String(name)) ?? place) !== place)) {
    throw new NonetError('bad-option', `the files have their own ${option}, in another order: leave ${option} out`);
  }
  const code = given ? 'bad-option' : 'bad-model';
  if (list && list.length !== count)
    throw new NonetError(code, `the nets need ${count} names for ${option}, not ${list.length}`);
  if (list && new Set(list.map(String)).size < count) throw new NonetError(code, `${option} has the same name twice`);
  return list;
}

export function descriptionOf(members: readonly Member[], options: ImportOptions): Description {
  const [{ columns: width, net, head }] = members;
  const [outputs, hasClasses] = [outputCount(net), head !== 'identity'];
  checkLimit(hasClasses ? 'classes' : 'columns', outputs);
  const given = <T>(value: T | readonly T[] | undefined): T[] | undefined =>
    value === undefined ? undefined : ([value].flat() as T[]);
  const names = listOf(
    'columns',
    given(options.columns),
    members.map((member) => member.names),
    width,
  );
  const labels = hasClasses
    ? listOf(
        'labels',
        given(options.labels),
        members.map((member) => member.labels),
        outputs,
      )
    : undefined;
  if (labels?.some((label) => typeof label === 'number' && !Number.isFinite(label)))
    throw unfit('a label is not finite');
  const count = hasClasses ? 1 : outputs;
  const targets =
    listOf('target', given(options.target), [], count) ?? (count > 1 ? times(count, (index) => `y${index}`) : ['y']);
  const columns = names ?? times(width, (index) => `x${index}`);
  const both = targets.find((name) => columns.includes(name));
  if (both !== undefined)
    throw new NonetError('bad-option', `${quote(both)} is both a column and the target: name the target`);
  return {
    method: 'import',
    columns: columns.map((name) => ({ name, type: 'number' })),
    targets,
    labels: hasClasses ? (labels ?? times(outputs, (index) => index)) : undefined,
    notices: names
      ? []
      : ['the files do not name their columns, so they are x0, x1 and so on; give columns to name them'],
  };
}
