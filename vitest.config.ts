import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/*.test.ts'],
    testTimeout: 120_000,
    hookTimeout: 120_000,
    // The built package runs as users' Node runs it, with no transform.
    server: { deps: { external: [/\/dist\//] } },
  },
});
