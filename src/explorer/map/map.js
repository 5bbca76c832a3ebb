// The map keeps the layout, the colours and the picture in step with the state.

/* global LEAST_SIDE, MapViewport, RUN, byId, cheapest, colouringOf, contains, distanceBetween,
   drawOverlay, formatNumber, heldDimensions, layOut, oncePerFrame, originKeys, paintTiles, show */
/* exported RunMap */

class RunMap {
  element = byId("map", HTMLElement);
  #markDrawn = () => {};
  /**
   * This promise resolves once the map has been drawn with all of its pictures.
   * @type {Promise<void>}
   */
  drawn = new Promise((resolve) => (this.#markDrawn = resolve));
  #tilesAreStale = true;
  #waiting = false;
  #drawSoon = oncePerFrame(() => this.#draw());

  /** @param {Store} store @param {Thumbnails} thumbnails */
  constructor(store, thumbnails) {
    this.store = store;
    this.thumbnails = thumbnails;
    this.layout = layOut(store.table, store.state);
    const goTo = (/** @type {number} */ row) => this.goTo(row);
    this.colouring = colouringOf(store, goTo);
    this.viewport = new MapViewport(this.element, this.layout, store.state.view);

    let [slice, look] = [this.#slice(), ""];
    store.watch(null, ({ colour, log, palette }) => {
      const [newSlice, newLook] = [this.#slice(), String([colour, log, palette])];
      if (newSlice !== slice) this.layout = layOut(store.table, store.state);
      if (newLook !== look) this.colouring = colouringOf(store, goTo);
      if (newSlice !== slice || newLook !== look) {
        const rows = this.layout.tiles.map((tile) => tile.row);
        show("legend", ...this.colouring.legend(rows), ...originKeys(store.table, rows));
        this.#reframe();
      }
      [slice, look] = [newSlice, newLook];
      this.#redraw();
    });
    store.watch(["view"], () => this.#reframe());
    new ResizeObserver(() => this.#reframe()).observe(this.element);
    thumbnails.addEventListener("load", () => this.#redraw(true));
  }

  /** Identifies the set of cells on show, and their axes. */
  #slice() {
    const { table, state } = this.store;
    const held = heldDimensions(table, state).map((name) => [name, table.entry(name, state.row)]);
    return JSON.stringify([state.across, state.up, held]);
  }

  #reframe() {
    this.viewport = new MapViewport(this.element, this.layout, this.store.state.view);
    this.#redraw(true);
  }

  #redraw(tiles = false) {
    this.#tilesAreStale ||= tiles;
    this.element.ariaBusy = "true";
    this.#drawSoon();
  }

  #draw() {
    if (this.#tilesAreStale) {
      const { unseen, waiting } = paintTiles(byId("map-tiles", HTMLCanvasElement), this);
      this.#waiting = waiting;
      const warning = `${formatNumber(unseen)} cells are too small to show. Zoom in.`;
      show("map-warning", unseen ? warning : "");
    }
    drawOverlay(this);
    this.#tilesAreStale = false;
    this.element.ariaBusy = String(this.#waiting);
    if (!this.#waiting) this.#markDrawn();
  }

  /**
   * Finds the topmost tile at a pixel, or else a listed one that is too small to hit.
   * @param {Point} pixel
   */
  tileAt(pixel) {
    const { viewport, layout } = this;
    const point = viewport.valuesAt(pixel);
    if (!contains(viewport.box, point)) return undefined;
    const reach = (/** @type {Tile} */ { at, listed }) => {
      const distance = listed ? distanceBetween(viewport.pixelAt(at), pixel) : Infinity;
      return distance < 2 * LEAST_SIDE.listed ? distance : Infinity;
    };
    return (
      layout.tiles.findLast(({ box }) => contains(box, point)) ?? cheapest(layout.tiles, reach)
    );
  }

  /**
   * Finds the tile beside the selected one in a direction, preferring those in line with it.
   * @param {Point} direction
   */
  tileTowards([right, up]) {
    const [fromX, fromY] = this.#selectedPlace().pixel;
    return cheapest(this.layout.tiles, ({ at }) => {
      const [east, north] = [this.viewport.x(at[0]) - fromX, fromY - this.viewport.y(at[1])];
      const ahead = east * right + north * up;
      return ahead > 1e-6 ? ahead + 1.5 * Math.abs(east * up + north * right) : Infinity;
    });
  }

  /** @param {Point} from @param {Point} to @param {number} factor */
  move(from, to, factor) {
    this.store.set({ view: this.viewport.moved(from, to, factor) });
  }

  /** Zooms about the selected cell, or about the middle if that is out of view. @param {number} factor */
  zoom(factor) {
    const { pixel, inView } = this.#selectedPlace();
    const pivot = inView && !RUN.spec.spatial_map ? pixel : this.viewport.centre;
    this.move(pivot, pivot, factor);
  }

  /** Selects a cell, and pans to it if it is out of view. @param {number} row */
  goTo(row) {
    this.store.select(row);
    const { pixel, inView } = this.#selectedPlace();
    if (!inView) this.move(pixel, this.viewport.centre, 1);
  }

  #selectedPlace() {
    const { tiles } = this.layout;
    const { at } = tiles.find((tile) => tile.row === this.store.state.row) ?? tiles[0];
    return { pixel: this.viewport.pixelAt(at), inView: contains(this.viewport.box, at) };
  }
}
