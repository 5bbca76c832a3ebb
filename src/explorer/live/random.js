// This file generates the same random numbers as the program.

/* exported noiseKeys, startRandom */

/** @typedef {(low: number, high: number) => number} Random */

/**
 * Returns the ChaCha8 stream whose key is the seed and the replicate.
 * @param {bigint} seed
 * @param {bigint} replicate
 * @returns {Random}
 */
function startRandom(seed, replicate) {
  const input = new Uint32Array(16);
  input.set(new Uint32Array(new TextEncoder().encode("expand 32-byte k").buffer));
  input.set(new Uint32Array(BigUint64Array.of(seed, replicate).buffer), 4);
  const block = new Uint32Array(16);
  /** @param {number} sum @param {number} term @param {number} target @param {number} turn */
  const mix = (sum, term, target, turn) => {
    block[sum] += block[term];
    const word = block[target] ^ block[sum];
    block[target] = (word << turn) | (word >>> (32 - turn));
  };
  const refill = () => {
    block.set(input);
    for (let round = 0; round < 8; round++) {
      const slant = round % 2;
      for (let a = 0; a < 4; a++) {
        const b = 4 + ((a + slant) % 4);
        const c = 8 + ((a + 2 * slant) % 4);
        const d = 12 + ((a + 3 * slant) % 4);
        mix(a, b, d, 16);
        mix(c, d, b, 12);
        mix(a, b, d, 8);
        mix(c, d, b, 7);
      }
    }
    input.forEach((word, index) => (block[index] += word));
    input[12]++;
  };
  let drawn = 0;
  return (low, high) => {
    if (drawn % 16 === 0) refill();
    return low + ((high - low) * block[drawn++ % 16]) / 2 ** 32;
  };
}

/**
 * Returns the function from a step's number to the key from which every point draws its noise. The
 * keys are the outputs of SplitMix64, as in src/domain/random.rs.
 * @param {bigint} seed @param {bigint} replicate
 */
function noiseKeys(seed, replicate) {
  const random = startRandom(seed, ~replicate);
  const first = BigInt(random(0, 2 ** 32)) | (BigInt(random(0, 2 ** 32)) << 32n);
  return (/** @type {number} */ step) => {
    let bits = BigInt.asUintN(64, first + BigInt(step) * 0x9e3779b97f4a7c15n);
    bits = BigInt.asUintN(64, (bits ^ (bits >> 30n)) * 0xbf58476d1ce4e5b9n);
    bits = BigInt.asUintN(64, (bits ^ (bits >> 27n)) * 0x94d049bb133111ebn);
    return new Uint32Array(BigUint64Array.of(bits ^ (bits >> 31n)).buffer);
  };
}
