// The brush paints on the live field, with a pointer or with the keys.

/* global ARROWS, MODEL, PROFILE, byId, clamped, formatNumber, perAxis, pointerIn */
/* exported bindBrush */

/** An arrow key moves the brush by this fraction of the picture. */
const BRUSH_STRIDE = 1 / 32;

/** Returns the value that the brush or the eraser gives to each species. @param {Store} store @param {boolean} erasing */
function brushLevel({ table, state }, erasing) {
  const { ink, ground } = PROFILE.brush ?? table.scales[state.row];
  return erasing ? ground : ink;
}

/** @param {Store} store */
function bindBrushButtons(store) {
  for (const [id, erasing] of Object.entries({ paint: false, erase: true })) {
    const button = byId(id, HTMLElement);
    button.onclick = () => store.set({ erasing });
    store.watch(["row"], () => {
      const values = brushLevel(store, erasing).map((value) => formatNumber(value, 3));
      const words = `Set (${MODEL.species.join(", ")}) to (${values.join(", ")})`;
      button.title = erasing ? `${words}. Shift does so too` : words;
    });
    store.watch(["erasing"], (state) => (button.ariaPressed = String(state.erasing === erasing)));
  }
}

/** @param {LiveView} live */
function bindBrush(live) {
  const { canvas, simulation, store } = live;
  const outline = byId("brush-outline", HTMLElement);
  /** The position is in fractions of the picture, from its bottom left. @type {Point} */
  let position = [0.5, 0.5];
  /** This holds the last position of each pressed pointer. @type {Map<number, Point>} */
  const strokes = new Map();

  /** Returns the share of the picture's width that the domain fills. */
  const extent = () => live.growth.size / live.growth.frame;
  /** @param {Point} point */
  const moveTo = (point) => {
    position = point;
    outline.style.left = `${100 * point[0]}%`;
    outline.style.bottom = `${100 * point[1]}%`;
    outline.style.width = `${(200 * store.state.brush * extent()) / simulation.mesh.nx}%`;
  };
  /** A line grows from the left of the picture, and a plane from its middle. @param {Point} point */
  const inDomain = (point) => {
    const anchor = simulation.mesh.ny === 1 ? 0 : 0.5;
    return perAxis((side) => anchor + (point[side] - anchor) / (anchor || !side ? extent() : 1));
  };
  /** @param {Point} from @param {boolean} shifted */
  const paintFrom = (from, shifted) => {
    const { brush, erasing } = store.state;
    simulation.paint(
      inDomain(from),
      inDomain(position),
      brush,
      brushLevel(store, shifted || erasing),
    );
    live.noteEdit();
  };
  /** @param {PointerEvent} event */
  const follow = (event) => {
    const [x, y] = pointerIn(event, canvas);
    moveTo([x / canvas.clientWidth, 1 - y / canvas.clientHeight]);
    if (event.type === "pointerdown" && event.button === 0) {
      canvas.setPointerCapture(event.pointerId);
      strokes.set(event.pointerId, position);
    }
    const from = strokes.get(event.pointerId);
    if (!from) return;
    paintFrom(from, event.shiftKey);
    strokes.set(event.pointerId, position);
  };
  canvas.onpointerdown = canvas.onpointermove = follow;
  canvas.onpointerup = canvas.onpointercancel = (event) => strokes.delete(event.pointerId);
  canvas.onkeydown = (event) => {
    const direction = ARROWS[event.key];
    if (direction) {
      moveTo(perAxis((side) => clamped(position[side] + BRUSH_STRIDE * direction[side], 0, 1)));
    } else if (event.key === "Enter") paintFrom(position, event.shiftKey);
    else if (event.key === " ") store.set({ paused: !store.state.paused });
    else return;
    event.preventDefault();
  };
  store.watch(["brush", "restarts"], () => moveTo(position));
  bindBrushButtons(store);
}
