import { readFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { compress, train } from 'nonet';
import { report } from 'nonet/report';
import { afterAll, expect, it } from 'vitest';
import { launchBrowser, MARKUP, watchedPage } from '../support/browser.js';
import { workspace } from '../support/cli.js';
import { generator, houses, shops, times } from '../support/tables.js';

const { path, write } = workspace();
const browser = await launchBrowser();
afterAll(() => browser.close());

const drawn = (page) =>
  page.waitForFunction(() =>
    [...document.querySelectorAll('.frame')].every((frame) => {
      const width = frame.querySelector('svg')?.width.baseVal.value;
      return Math.abs(width - frame.clientWidth) < 4;
    }),
  );

async function open({ rows, options, explaining, compressing }) {
  const model = await train(rows, options);
  write('report.html', await report(compressing ? await compress(model, rows, compressing) : model, rows, explaining));
  const watched = await watchedPage(browser, { viewport: { width: 1200, height: 900 } });
  await watched.page.goto(pathToFileURL(path('report.html')).href);
  await drawn(watched.page);
  return watched;
}

/** Texts that cover one another or leave their figure. */
function crowded() {
  return [...document.querySelectorAll('figure')].flatMap((figure) => {
    const frame = figure.getBoundingClientRect();
    const texts = [...figure.querySelectorAll('text')].map((text) => [text.textContent, text.getBoundingClientRect()]);
    // A text's box is taller than its letters.
    const meet = (a, b) => a.left < b.right - 2 && b.left < a.right - 2 && a.top < b.bottom - 3 && b.top < a.bottom - 3;
    return texts.flatMap(([text, box], index) => [
      ...(box.left < frame.left || box.right > frame.right ? [`${figure.id}: ${text} sticks out`] : []),
      ...texts.slice(0, index).flatMap(([other, its]) => (meet(box, its) ? [`${figure.id}: ${text} on ${other}`] : [])),
    ]);
  });
}

const { normal, pick } = generator();
const sensors = times(600, (row) => ({
  ...Object.fromEntries(times(60, (column) => [`reading_from_sensor_${column}`, normal() + (row % 20) / (column + 1)])),
  kind: `a long class name ${row % 20}`,
}));
const sales = houses(300).map(({ band, ...row }, day) => ({
  ...row,
  price: 1000 * row.price + 300 * day,
  sold: new Date(Date.UTC(2020, 0, day)),
  street: pick(times(12, (street) => `Long Street ${street}`)),
}));
const CLUSTERS = ['error-by-clusters', 'principal-components', 'splits'];
const COLUMNS = ['importance', 'sensitivity', 'profiles'];

it.each([
  {
    name: 'numbers and dates',
    rows: sales,
    options: { target: ['price', 'rent'], epochs: 20 },
    figures: ['predicted-against-actual', 'bias-and-variance', ...CLUSTERS, ...COLUMNS],
  },
  {
    name: '60 columns and 20 classes',
    rows: sensors,
    options: { target: 'kind', epochs: 5, nets: 8, encode: 'standard' },
    explaining: { clusters: 8 },
    figures: ['confusion-matrix', 'reliability', ...CLUSTERS, ...COLUMNS],
  },
  {
    name: '304 groups',
    rows: shops(304, 20),
    options: { target: 'sales', group: 'shop', nets: 2 },
    figures: [...CLUSTERS, 'memberships', 'sure-members', ...COLUMNS],
  },
  {
    name: 'more clusters than colours',
    rows: shops(
      24,
      30,
      1,
      times(12, (kind) => [kind - 6, kind % 3]),
    ),
    options: { target: 'sales', group: 'shop', nets: 1, scaleGroups: false },
    compressing: { nets: 12 },
    figures: ['principal-components', 'memberships', 'sure-members', ...COLUMNS],
  },
  {
    name: 'DCIS',
    rows: houses(200).map(({ price, ...row }) => row),
    options: { target: 'band', method: 'dcis' },
    figures: expect.arrayContaining(['rows-solved', ...COLUMNS]),
  },
  {
    name: 'one net',
    rows: houses(100),
    options: { target: 'price', nets: 1, epochs: 5, resample: 'none' },
    figures: COLUMNS,
  },
])('draws what applies to $name, legibly on a desk and a phone', async ({ figures, ...subject }) => {
  const { page, requests, faults } = await open(subject);
  expect(await page.locator('figure').evaluateAll((all) => all.map(({ id }) => id))).toEqual(figures);
  for (const width of [1200, 360]) {
    await page.setViewportSize({ width, height: 900 });
    await drawn(page);
    expect(await page.evaluate(crowded)).toEqual([]);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(width);
  }
  expect(await page.locator('main').innerHTML()).not.toMatch(/NaN|undefined/);
  expect([requests.length, faults]).toEqual([1, []]);
});

it('shows markup in names as text, searches groups, and saves a figure', async () => {
  const rows = shops(6, 40).map(({ shop, a, b, sales: sold }) => ({
    shop: shop === 'shop 0' ? MARKUP : shop,
    [MARKUP]: a,
    b,
    [`${MARKUP}!`]: sold > 0 ? MARKUP : '<!--<script>',
  }));
  const { page, requests, faults } = await open({ rows, options: { target: `${MARKUP}!`, group: 'shop', nets: 2 } });
  expect(await page.locator('h1').textContent()).toBe(`What predicts ${MARKUP}!`);
  expect(await page.locator('#sensitivity option').allTextContents()).toContain(MARKUP);
  expect(await page.locator('#sure-members text').allTextContents()).toContain(MARKUP);

  await page.getByLabel('Search').fill('<IMG');
  expect(await page.locator('tbody tr:visible td:first-child').allTextContents()).toEqual([MARKUP]);

  const before = await page.locator('#profiles .frame').innerHTML();
  await page.locator('#profiles select').selectOption({ index: 0 });
  expect(await page.locator('#profiles .frame').innerHTML()).not.toBe(before);

  const [saved] = await Promise.all([page.waitForEvent('download'), page.locator('#importance button').click()]);
  expect(saved.suggestedFilename()).toBe('importance.svg');
  const titlesIn = (text) => {
    const svg = new DOMParser().parseFromString(text, 'image/svg+xml');
    return [...svg.getElementsByTagNameNS('http://www.w3.org/2000/svg', 'title')].map((title) => title.textContent);
  };
  expect(await page.evaluate(titlesIn, readFileSync(await saved.path(), 'utf8'))).toContain(MARKUP);
  expect([await page.locator('img').count(), requests.length, faults]).toEqual([0, 1, []]);
});
