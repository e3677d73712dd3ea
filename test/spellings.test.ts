// Generated tables, through training and prediction.
import fc from 'fast-check';
import { load, NonetError, parseCsv, train } from 'nonet';
import { expect, it } from 'vitest';
import { times } from './support/tables.js';

const quick = { target: 'y', nets: 2, epochs: 1, hidden: [2] };
const twelve = (cell) => fc.array(cell, { minLength: 12, maxLength: 12 });
const csvOf = (rows, separator = ',', end = '\n') =>
  rows.map((row) => row.map((cell) => `"${cell.replaceAll('"', '""')}"`).join(separator)).join(end);

async function answersOf(training, other = training) {
  try {
    const model = load((await train(parseCsv(training), quick)).save());
    return [...model.predictMany(parseCsv(other))];
  } catch (error) {
    if (error instanceof NonetError) return undefined;
    throw error;
  }
}

it('meets odd cells with finite answers or a NonetError', async () => {
  const odd = fc.constantFrom(
    ...'|NA|None|-|inf|1e999|1e300|-1e300|1e-320|-0|007|1,234|(5)|12%|１２|2020-02-30|9999-12-31|1/2/2020|"|a\nb|__proto__'.split(
      '|',
    ),
  );
  const column = fc.array(odd, { minLength: 1, maxLength: 3 }).chain((some) => twelve(fc.constantFrom('1', ...some)));
  const tableOf = (cells) => csvOf([['x', 'y'], ...times(12, (row) => [cells[row], `${row}`])]);
  let answered = 0;
  const property = fc.asyncProperty(column, column, async (training, other) => {
    const answers = await answersOf(tableOf(training), tableOf(other));
    answered += Number(!!answers);
    expect(answers?.filter((answer) => !Number.isFinite(answer)) ?? []).toEqual([]);
  });
  await fc.assert(property, { seed: 1, numRuns: 200 });
  expect(answered).toBeGreaterThan(50);
});

it('gives the same answers for a table however it is saved, or refuses it', async () => {
  const day = fc.integer({ min: 0, max: 900 }).map((days) => new Date(Date.UTC(2019, 0, days)));
  const amount = fc.integer({ min: -3e6, max: 3e6 }).map((thousandths) => thousandths / 1000);
  const rows = twelve(fc.tuple(fc.option(amount), fc.option(day), fc.constantFrom('a, b', 'c; "d"', 'None'), amount));
  const saved = (body, { locale, gap, separator, end, title }) => {
    const spell = (cell) => {
      if (cell instanceof Date) return locale ? cell.toLocaleDateString(locale, { timeZone: 'UTC' }) : cell.toJSON();
      return typeof cell === 'number' && locale ? cell.toLocaleString(locale) : `${cell ?? gap}`;
    };
    return title + csvOf([['x', 'day', 'kind', 'y'], ...body.map((row) => row.map(spell))], separator, end);
  };
  const style = fc.record({
    locale: fc.constantFrom('en-US', 'en-GB', 'de-DE', 'de-CH', 'fr-FR', 'sv-SE'),
    gap: fc.constantFrom('', 'NA', 'NULL', '#N/A'),
    separator: fc.constantFrom(...';\t|'),
    end: fc.constantFrom('\n', '\r\n', '\r'),
    title: fc.constantFrom('', '\uFEFF', 'Sales\n\n'),
  });
  let answered = 0;
  const property = fc.asyncProperty(rows, style, async (body, other) => {
    const answers = await answersOf(saved(body, other));
    answered += Number(!!answers);
    if (answers) expect(answers).toEqual(await answersOf(saved(body, { gap: '', title: '' })));
  });
  await fc.assert(property, { seed: 2, numRuns: 100 });
  expect(answered).toBeGreaterThan(50);
});
