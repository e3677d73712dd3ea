// WebAssembly travels inside the JavaScript, so that there is no file for a bundler to lose. Base64 would hide its
// repeats from gzip. Here a byte is always spelt the same: a digit in base 90, after a prefix if it is a rarer one.
const BASE = 90;
/** The character codes of the digit 0, and of the prefix that would add nothing. */
const ZERO = 37;
const NO_PREFIX = 34;
/** Makes the first byte of every SIMD instruction, 0xfd, a single digit. */
const ROTATION = 3;

/** Text, or a compiled module on hosts that forbid compiling at run time. */
export type Wasm = string | WebAssembly.Module;

export function wasmText(bytes: Uint8Array): string {
  return Array.from(bytes, (byte) => {
    const value = (byte + ROTATION) % 256;
    const prefix = value < BASE ? '' : String.fromCharCode(NO_PREFIX + Math.floor(value / BASE));
    return prefix + String.fromCharCode(ZERO + (value % BASE));
  }).join('');
}

export function wasmBytes(text: string): Uint8Array<ArrayBuffer> {
  const bytes = new Uint8Array(text.length);
  let count = 0;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code < ZERO) bytes[count] = BASE * (code - NO_PREFIX);
    else bytes[count++] += code - ZERO - ROTATION;
  }
  return bytes.subarray(0, count);
}

/** Compiles on first use, so that importing nonet costs nothing. */
export function lazyModule(wasm: Wasm): () => WebAssembly.Module {
  return () => {
    if (typeof wasm === 'string') wasm = new WebAssembly.Module(wasmBytes(wasm));
    return wasm;
  };
}
