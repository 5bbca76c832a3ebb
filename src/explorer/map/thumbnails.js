// The stored pictures are decoded and coloured when they are first wanted.

/* global PALETTES, RUN, Region, SHAPE, SOLID_DEPTH, bytesOf, context2d, html */
/* exported Thumbnails */

class Thumbnails extends EventTarget {
  /** A picture is null while it is being decoded. @type {Map<number, ImageBitmap | null>} */
  #pictures = new Map();
  #palette = "";
  #pending = 0;
  #scratch = context2d(
    html("canvas", { width: RUN.thumbnails.width, height: RUN.thumbnails.height }),
  );

  /**
   * Returns the picture if it is ready. If not, a "load" event follows once all are decoded.
   * @param {number} cell
   * @param {string} palette
   */
  get(cell, palette) {
    if (palette !== this.#palette) [this.#palette, this.#pictures] = [palette, new Map()];
    const pictures = this.#pictures;
    if (!pictures.has(cell)) {
      pictures.set(cell, null);
      this.#pending++;
      this.coloured(cell, palette).then((picture) => {
        pictures.set(cell, picture);
        if (--this.#pending === 0) this.dispatchEvent(new Event("load"));
      });
    }
    return pictures.get(cell);
  }

  /** @param {number} cell @param {string} palette */
  async coloured(cell, palette) {
    const { width, height, images } = RUN.thumbnails;
    const stored = await createImageBitmap(new Blob([bytesOf(images[cell])]));
    // An isosurface is shaded, so it comes in colour.
    if (SOLID_DEPTH) return stored;
    this.#scratch.clearRect(0, 0, width, height);
    this.#scratch.drawImage(stored, 0, 0);
    stored.close();
    const image = this.#scratch.getImageData(0, 0, width, height);
    const [{ data }, colours] = [image, PALETTES[palette]];
    if (SHAPE) {
      // A stencil cuts the picture at the true outline, which can lie beyond its opaque pixels.
      const inside = new Uint8Array(width * height).map((_, pixel) => data[4 * pixel + 3] >> 7);
      const { nearest } = new Region({ nx: width, ny: height, boundary: [] }, inside);
      nearest.forEach((from, pixel) => data.copyWithin(4 * pixel, 4 * from, 4 * from + 4));
    }
    for (let at = 0; at < data.length; at += 4) {
      const first = 3 * data[at + 1];
      for (let channel = 0; channel < 3; channel++) data[at + channel] = colours[first + channel];
    }
    return createImageBitmap(image);
  }
}
