import { readdirSync } from 'node:fs';
import { request } from 'node:http';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { split } from '../src/playground/source.js';
import { workspace } from './support/cli.js';
import { startPlayground } from './support/playground.js';
import { times, toCsv } from './support/tables.js';

const { nonet, path } = workspace();

it('parts any CSV file into training and test rows, losing none and keeping their line numbers', async () => {
  const notes = fc.array(fc.constantFrom('plain', 'two\nlines', 'a "quote"', 'a, b; c', 'gap\n\nbetween'), {
    minLength: 20,
    maxLength: 200,
  });
  const formats = fc.record({
    newline: fc.constantFrom('\n', '\r\n', '\r'),
    delimiter: fc.constantFrom(',', ';', '\t'),
  });
  const property = fc.asyncProperty(notes, formats, async (texts, format) => {
    const rows = texts.map((note, id) => ({ id, note }));
    const { training, test } = await split(toCsv(rows, format));
    const found = [training, test]
      .flatMap(({ columns: [ids, own], source }) =>
        times(source.lines.length, (row) => ({ id: ids.values[row], note: own.values[row], line: source.lines[row] })),
      )
      .sort((a, b) => a.id - b.id);
    const lineOf = (id) => ['header', ...texts.slice(0, id), ''].join('\n').split('\n').length;
    expect(found).toEqual(rows.map((row) => ({ ...row, line: lineOf(row.id) })));
    expect(Math.abs(test.rows - rows.length / 5)).toBeLessThan(2.5);
  });
  await fc.assert(property, { seed: 1, numRuns: 40 });
});

it('serves its own files on loopback, and no others, until it is stopped', async () => {
  const { url, stop } = await startPlayground();
  const { hostname, port } = new URL(url);
  const statusOf = (asked) =>
    new Promise((resolve, reject) => {
      const answered = (response) => resolve(response.resume().statusCode);
      request({ hostname, port, path: asked }, answered).on('error', reject).end();
    });
  try {
    expect(hostname).toBe('127.0.0.1');
    const asked = ['/', '/playground.js?v=2', '/playground.css', '/../cli.js', '/cli.js', '/constructor'];
    expect(await Promise.all(asked.map(statusOf))).toEqual([200, 200, 200, 404, 404, 404]);
    const { status, stderr } = nonet(`playground --port ${port}`);
    expect([status, stderr]).toEqual([1, `nonet: cannot listen on port ${port}: address already in use\n`]);
  } finally {
    expect(await stop()).toBe(0);
  }
});

it('saves its files for another host, and never over existing ones', () => {
  expect(nonet('playground --out site').status).toBe(0);
  expect(readdirSync(path('site')).sort()).toEqual(['index.html', 'playground.css', 'playground.js']);
  expect(nonet('playground --out site').stderr).toMatch(/index\.html: it exists already/);
});
