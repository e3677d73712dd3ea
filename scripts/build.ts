// Compiles assembly/ into src/core/generated/, then bundles src/ into dist/.
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { parse } from 'node:path';
import asc from 'assemblyscript/asc';
import { build } from 'esbuild';
import { buildPlayground, buildViewer } from './build-pages.js';

async function compile(name: string): Promise<void> {
  let base64 = '';
  const { error, stderr } = await asc.main([`assembly/${name}.ts`, '--outFile', `${name}.wasm`], {
    writeFile(_name, contents) {
      base64 = Buffer.from(contents).toString('base64');
    },
  });
  if (error) throw new Error(stderr.toString());
  await writeFile(`src/core/generated/${name}.ts`, `export const ${name}Wasm: string = '${base64}';\n`);
}

/** The worker's script as text. It finds the kernels in a variable, so that the package holds them once. */
async function bundleWorker(): Promise<void> {
  const { outputFiles } = await build({
    entryPoints: ['src/run/worker.ts'],
    bundle: true,
    minify: true,
    write: false,
    target: 'es2022',
    plugins: [
      {
        name: 'kernels from a variable',
        setup({ onLoad }) {
          onLoad({ filter: /generated.\w+\.ts$/ }, ({ path }) => {
            const { name } = parse(path);
            return { contents: `export const ${name}Wasm = wasm.${name};` };
          });
        },
      },
    ],
  });
  const text = JSON.stringify(outputFiles[0].text);
  await writeFile('src/core/generated/worker.ts', `export const workerScript: string = ${text};\n`);
}

await mkdir('src/core/generated', { recursive: true });
await compile('runtime');
await compile('training');
await compile('standalone');
await compile('peak');
await bundleWorker();

await buildViewer();

await rm('dist', { recursive: true, force: true });
await build({
  entryPoints: {
    index: 'src/index.ts',
    runtime: 'src/runtime.ts',
    formats: 'src/formats.ts',
    queue: 'src/queue/index.ts',
    report: 'src/report/index.ts',
    cli: 'src/cli/main.ts',
  },
  outdir: 'dist',
  chunkNames: 'chunks/[name]-[hash]',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'neutral',
  target: 'es2022',
  packages: 'external',
  external: ['node:*'],
});
await buildPlayground();
