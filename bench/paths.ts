import { fileURLToPath } from 'node:url';

/** The absolute form of a path relative to the benchmark's folder. */
export function benchPath(relative: string): string {
  return fileURLToPath(new URL(relative, import.meta.url));
}
