import { readFileSync } from 'node:fs';
import { compress, evaluate, load, train } from 'nonet';
import { exportModel } from 'nonet/formats';
import { afterAll, expect, it } from 'vitest';
import { split } from '../../src/playground/source.js';
import { launchBrowser, MARKUP, watchedPage } from '../support/browser.js';
import { startPlayground } from '../support/playground.js';
import { houses, publicTable, toCsv } from '../support/tables.js';

const [browser, { url, stop }] = await Promise.all([launchBrowser(), startPlayground()]);
afterAll(() => Promise.all([browser.close(), stop()]));

async function visit() {
  const { page, requests, faults } = await watchedPage(browser);
  page.setDefaultTimeout(120_000);
  await page.goto(url);
  const isOwn = (address) => address.replace(/^blob:/, '').startsWith(url);
  return {
    page,
    troubles: () => [...faults, ...requests.filter((address) => !isOwn(address))],
    async drop(name, contents) {
      const dataTransfer = await page.evaluateHandle(
        ([fileName, part]) => {
          const transfer = new DataTransfer();
          transfer.items.add(new File([typeof part === 'string' ? part : new Uint8Array(part)], fileName));
          return transfer;
        },
        [name, contents],
      );
      await page.dispatchEvent('#drop', 'drop', { dataTransfer });
    },
    async tabTo(id) {
      for (let presses = 0; (await page.evaluate(() => document.activeElement.id)) !== id; presses++) {
        expect(presses, `Tab presses to reach ${id}`).toBeLessThan(40);
        await page.keyboard.press('Tab');
      }
    },
    async saved() {
      const [download] = await Promise.all([page.waitForEvent('download'), page.keyboard.press('Enter')]);
      return readFileSync(await download.path());
    },
  };
}

it('goes by keyboard from a dropped file to the model that Node would make', async () => {
  const { page, troubles, drop, tabTo, saved } = await visit();
  const csv = toCsv(publicTable('penguins'));
  await drop('penguins.csv', csv);
  await page.getByText('penguins.csv: 7 columns').waitFor();
  await page.keyboard.press('Home');
  await tabTo('train');
  await page.keyboard.press('Enter');
  await page.locator('#nets').waitFor();
  const whole = await page.locator('#readout dd').allTextContents();
  await tabTo('nets');
  await page.keyboard.press('Home');
  await page.locator('#answer data').first().waitFor();
  await page.getByRole('spinbutton', { name: 'Beak Length' }).fill('43.21');
  const shown = await page.locator('#answer data').evaluateAll((all) => all.map(({ value }) => Number(value)));
  const row = await page
    .locator('#row [name]')
    .evaluateAll((all) => Object.fromEntries(all.map(({ name, value }) => [name, value])));

  await tabTo('save-model');
  const bytes = await saved();
  const model = load(bytes);
  expect(model.probabilities(row).map(({ probability }) => probability)).toEqual(shown);
  const { training, test } = await split(csv, 'Species');
  const [nets, error, size] = await page.locator('#readout dd').allTextContents();
  expect([nets, error]).toEqual(['1', `${(100 * evaluate(model, test).error).toFixed(1)}%`]);
  expect(Number.parseFloat(size)).toBeCloseTo(bytes.length / 1000, 0);
  expect(Number.parseFloat(whole[2])).toBeGreaterThan(3 * Number.parseFloat(size));

  await tabTo('save-report');
  expect(String(await saved())).toContain(`On ${test.rows} test rows`);
  await tabTo('save-export');
  expect((await saved()).equals((await exportModel(model, { format: 'c' })).files[0].bytes)).toBe(true);
  expect(troubles()).toEqual([]);
  await page.close();

  const inNode = await compress(await train(training, { target: 'Species' }), training, { nets: 1 });
  expect(bytes.equals(inNode.save())).toBe(true);
});

it('paints and takes a click on Cancel in the middle of training, and then trains again', async () => {
  const { page, troubles, drop } = await visit();
  await drop('houses.csv', toCsv(houses(4000)));
  await page.getByText('houses.csv: 7 columns').waitFor();
  // Pressed from a frame of the page's own, which a frozen page would give only after training had ended.
  const resultsWhenPressed = page.evaluate(
    () =>
      new Promise((resolve) => {
        const watch = () => {
          if (document.querySelector('progress').value < 0.1) return requestAnimationFrame(watch);
          document.getElementById('cancel').click();
          resolve(document.querySelectorAll('.result:not([hidden])').length);
        };
        watch();
      }),
  );
  await page.click('#train');
  expect(await resultsWhenPressed).toBe(0);
  await page.getByText('Stopped.').waitFor();
  expect(await page.locator('.result:visible').count()).toBe(0);

  await page.click('#sample');
  await page.getByText('flats.csv: 8 columns').waitFor();
  await page.click('#train');
  await page.getByRole('spinbutton', { name: 'area_m2' }).fill('9000');
  expect(await page.locator('#answer').textContent()).toMatch(/90% interval: \d+ to \d+.*outside its training range/);
  expect(troubles()).toEqual([]);
  await page.close();
});

it("shows a bad file's error in place, and markup as text", async () => {
  const { page, troubles, drop } = await visit();
  for (const [name, contents, message] of [
    ['open.csv', 'a,b\n1,"2\n3,4', /^open\.csv: .*line 2/],
    ['photo.csv', [0xff, 0xd8, 0xff], /^photo\.csv: .*UTF-8/],
    [MARKUP, 'a,b\n1,2', /onerror=alert\(1\)>: .*twenty or more rows/],
  ]) {
    await drop(name, contents);
    await page.locator('#table-error', { hasText: message }).waitFor();
  }
  const rows = houses(60).map(({ area, city }) => ({ [MARKUP]: area, same: 'x', city: city + MARKUP }));
  await drop('odd.csv', toCsv(rows));
  await page.selectOption('#target', 'same');
  expect(await page.locator('#table-error').textContent()).toBe('');
  await page.click('#train');
  await page.locator('#work-error', { hasText: 'one class only' }).waitFor();

  await page.selectOption('#target', 'city');
  await page.click('#train');
  expect(await page.locator('#answer strong').textContent()).toContain(MARKUP);
  expect(await page.locator('#row label').allTextContents()).toEqual([MARKUP]);
  expect([await page.locator('img').count(), troubles()]).toEqual([0, []]);
  await page.close();
});
