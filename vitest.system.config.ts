import { defineConfig } from 'vitest/config';
import base from './vitest.config.js';

// Tests that need more than Node: a registry, a server, a browser, a compiler.
export default defineConfig({
  test: { ...base.test, include: ['test/system/*.test.ts'], testTimeout: 300_000, hookTimeout: 300_000 },
});
