// Random numbers as a pure function of a seed and a counter: SplitMix64's finaliser.

export function randomBits(seed: u32, counter: u32): u32 {
  let z = (((<u64>seed) << 32) | <u64>counter) * (((<u64>0x9e3779b9) << 32) | 0x7f4a7c15) + 1;
  z = (z ^ (z >> 30)) * (((<u64>0xbf58476d) << 32) | 0x1ce4e5b9);
  z = (z ^ (z >> 27)) * (((<u64>0x94d049bb) << 32) | 0x133111eb);
  return <u32>(z >> 32);
}

/** Swaps a random choice of `count` of the `length` integers at `list` to its front. */
export function drawToFront(list: usize, length: i32, count: i32, seed: u32): void {
  for (let index = 0; index < count; index++) {
    const at = list + <usize>index * 4;
    const pick = at + <usize>((<u64>randomBits(seed, index) * <u64>(length - index)) >> 32) * 4;
    const value = load<u32>(pick);
    store<u32>(pick, load<u32>(at));
    store<u32>(at, value);
  }
}
