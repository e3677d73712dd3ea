import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { daysOf } from '../src/data/dates.js';
import { numbersOf } from '../src/data/numbers.js';
import { type CsvOptions, parseCsv } from '../src/table/csv.js';

const cellsOf = (text: string, options?: CsvOptions): Record<string, unknown[]> =>
  Object.fromEntries(parseCsv(text, options).columns.map(({ name, values }) => [name, [...values]]));

function firstNumbers(text: string, options?: CsvOptions): number[] {
  const table = parseCsv(text, options);
  return [...numbersOf(table.columns[0], table)];
}

const refusal = (code: string, message: RegExp): unknown =>
  expect.objectContaining({ name: 'NonetError', code, message: expect.stringMatching(message) });

describe('files as people save them', () => {
  test.each([
    ['commas', 'city,rooms\nLeeds,4\nYork,2\n'],
    ['semicolons', 'city;rooms\nLeeds;4\nYork;2'],
    ['tabs', 'city\trooms\nLeeds\t4\nYork\t2'],
    ['pipes', 'city | rooms\nLeeds | 4\nYork | 2'],
    ['a byte-order mark and a sep= line', '\uFEFFsep=:\r\ncity:rooms\r\nLeeds:4\r\nYork:2\r\n'],
    ['a byte-order mark before a quote', '\uFEFF"city","rooms"\n"Leeds","4"\n"York","2"'],
    ['mixed line ends', 'city,rooms\rLeeds,4\r\nYork,2\n'],
    ['spaces', ' city , "rooms" \n " Leeds" ,\t4\nYork\u00a0, "2" '],
    ['empty rows', '\n\ncity,rooms\n,\nLeeds,4\n  \n,,,\nYork,2\n\n'],
    ['trailing empty columns', 'city,rooms,,\nLeeds,4,,\nYork,2,,'],
    ['a separator after each row but the header', 'city,rooms\nLeeds,4,\nYork,2,'],
    ['a separator after the header alone', 'city,rooms,\nLeeds,4\nYork,2'],
    ['a leading empty column', ',city,rooms\n,Leeds,4\n,York,2'],
    ['a title', 'Houses\ncity,rooms\nLeeds,4\nYork,2'],
    ['a long title', '"Nice" houses\n2024-01-01\nBy Ann\n\ncity,rooms\nLeeds,4\nYork,2'],
    ['a padded title', 'Houses;\n;\ncity;rooms\nLeeds;4\nYork;2'],
    ['a title with commas', 'Houses, flats, barns\ncity,rooms\nLeeds,4\nYork,2'],
    ['a title with another separator', 'Houses, flats\ncity;rooms\nLeeds;4\nYork;2'],
  ])('%s', (_, text) => {
    expect(cellsOf(text)).toEqual({ city: ['Leeds', 'York'], rooms: [4, 2] });
  });

  test.each([
    [',x\n0,5', { 'column 1': [0], x: [5] }],
    ['"",x\nr1,a\nr2,b', { 'column 1': ['r1', 'r2'], x: ['a', 'b'] }],
    ['x,,\n1,2,', { x: [1], 'column 2': [2] }],
    ['x\n1\n2', { x: [1, 2] }],
    ['x\n1\n\noops\n2', { x: ['1', 'oops', '2'] }],
    ['Title\n\nx\n1\n2', { x: [1, 2] }],
    ['x\n"a,b"\nc;d\ne', { x: ['a,b', 'c;d', 'e'] }],
    ['Title\n\na,b\nx,y', { a: ['x'], b: ['y'] }],
    ['Title\nland,2019,2020\nFR,1,2', { land: ['FR'], 2019: [1], 2020: [2] }],
    ['a, kg;b, m\n1,5;2,5', { 'a, kg': ['1,5'], 'b, m': ['2,5'] }],
    ['a,b\n"x ""y""\r\nz",5" nail', { a: ['x "y"\nz'], b: ['5" nail'] }],
    ['a,b\n', { a: [], b: [] }],
  ])('%j', (text, cells) => {
    expect(cellsOf(text)).toEqual(cells);
  });

  test('rows know their lines', () => {
    expect([...(parseCsv('sep=,\na,b\n\n"x\r\ny",1\rz,2').source?.lines ?? [])]).toEqual([4, 6]);
  });

  test('any cells survive quoting, with any separator and line end', () => {
    const cell = fc.string({ unit: fc.constantFrom(...'ab ,;|\t"\né') }).map((text) => `x${text}`.trim());
    const rows = fc.array(fc.tuple(cell, cell), { minLength: 1 });
    const saved = fc.property(
      rows,
      fc.constantFrom(...',;|\t'),
      fc.constantFrom('\n', '\r\n', '\r'),
      (body, mark, end) => {
        const lines = [['p', 'q'], ...body].map((row) =>
          row.map((text) => `"${text.replaceAll('"', '""')}"`).join(mark),
        );
        expect(cellsOf(lines.join(end))).toEqual({ p: body.map(([p]) => p), q: body.map(([, q]) => q) });
      },
    );
    fc.assert(saved, { seed: 1, numRuns: 300 });
  });
});

describe('refusals', () => {
  test.each([
    ['', /empty/],
    ['\uFEFF \n;;\n', /empty/],
    ['a,b,a\n1,2,3', /columns 1 and 3 .* "a"/],
    ['a,b\n1,2\n3,"x\n4,5', /column 2 on line 3/],
    ['a,b\n"x,1\n"y",2', /column 1 on line 2/],
    ['a,b\n1,2\n3\n4,5', /line 3 has 1 cell, .* has 2/],
    ['a,b,c\n1,2\n3,4,5', /line 2 has 2 cells/],
    ['a;b\n1;2;3\n4;5\n6;7', /line 2 has 3 cells/],
    ['a,b\n1,2,3\n4,5,6', /line 2 has 3 cells/],
    ['a,b\nx,y,z\nu,v,w', /line 2 has 3 cells/],
    ['a,b\nx,NA,z\nu,1,w', /line 2 has 3 cells/],
    ['a\n1;2\n3;4', /line 2 has 2 cells/],
    ['name\nAnn,1990,2010\nBob,1985,2005', /line 2 has 3 cells/],
    ['name\nSmith, John\nDoe, Jane', /line 2 has 2 cells/],
    ['Title\na,b\n1,2,3\n4,5,6', /line 3 has 3 cells/],
    ['a,b,c\n1,2,\n3,4,5,\n6,7,', /line 3 has 4 cells/],
    ['x\n1,5\n2,5', /--decimal/],
    ['a;b\nx;1,5\ny;2\nz;3\nTotal;6,5', /line 5 holds the totals/],
  ])('%j', (text, message) => {
    expect(() => parseCsv(text)).toThrow(refusal('bad-csv', message));
  });

  test('a label that happens to be "Total" is data', () => {
    expect(parseCsv('brand,price\nEsso,2\nShell,3\nBP,2\nTotal,3').rows).toBe(4);
  });

  test('too many columns', () => {
    const header = Array.from({ length: 5001 }, (_, index) => `c${index}`).join();
    expect(() => parseCsv(header)).toThrow(refusal('too-large', /5,001 columns/));
  });

  test('any text gives a table or a one-line error', () => {
    const anyText = fc.property(
      fc.string({ unit: fc.constantFrom(...'a1.,;\t" \r\n'), maxLength: 40, size: 'max' }),
      (text) => {
        try {
          parseCsv(text);
        } catch (error) {
          expect(error).toEqual(refusal('bad-csv', /^.+$/));
        }
      },
    );
    fc.assert(anyText, { seed: 2, numRuns: 2000 });
  });
});

describe('numbers', () => {
  test('a column turns to text with every earlier cell as typed', () => {
    expect(cellsOf('a,b\n1,1\nNA,n/a\n2.5,\n007,2')).toEqual({ a: ['1', 'NA', '2.5', '007'], b: [1, NaN, NaN, 2] });
  });

  test('a cell is stored as a number exactly when it would print back the same', () => {
    const typed = fc.oneof(
      fc.stringMatching(/^-?[0159]{0,9}\.?0{0,7}[0159]{1,9}\.?$/),
      fc.double({ noNaN: true }).map(String),
    );
    const stored = fc.property(typed, (text) => {
      expect(cellsOf(`a,b\n${text},x`).a).toEqual([Number.isFinite(+text) && String(+text) === text ? +text : text]);
    });
    fc.assert(stored, { seed: 3, numRuns: 2000, examples: [['0'], ['-0'], ['1.0'], ['0.0000001'], ['Infinity']] });
  });

  test.each<[string, CsvOptions, number[]]>([
    ['a,b\n1.234,x', {}, [1.234]],
    ['a,b\n"1,234",x', {}, [1234]],
    ['a\n1.234', {}, [1.234]],
    ['a;b\n1.234;2,5', {}, [1234]],
    ['a;b\n1,234;2,5', {}, [1.234]],
    ['a,b\n"1,234","2,5"', {}, [1.234]],
    ['a\tb\n1.234\t2.5', {}, [1.234]],
    ['a;b\n1.234;2,5\n0.5;1', {}, [1.234, 0.5]],
    ['a;b\n1.234;x', { decimal: ',' }, [1234]],
    ['a\n1,5\n2', { decimal: ',' }, [1.5, 2]],
  ])('%j with %j', (text, options, numbers) => {
    expect(firstNumbers(text, options)).toEqual(numbers);
  });

  test('a doubtful number is refused only when it is used', () => {
    const text = 'a;b\n7;x\n1.234;y';
    expect(cellsOf(text).a).toEqual(['7', '1.234']);
    expect(() => firstNumbers(text)).toThrow(refusal('ambiguous', /"1.234" at line 3.*--decimal/));
  });
});

test('a stated date order binds every date', () => {
  const table = parseCsv('a,b\n2/1/1970,1/13/1970', { dateOrder: 'dmy' });
  expect([...daysOf(table.columns[0], table, 'mdy')]).toEqual([1]);
  expect(() => daysOf(table.columns[1], table)).toThrow(refusal('bad-cell', /line 2.*dmy/));
});
