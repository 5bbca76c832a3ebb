// Each parameter has a slider and a box for its number.

/* global ARROWS, PROFILE, admit, html, objectionTo, parameterIn, parameterNamed, rounded,
   withValues */
/* exported parameterSlider */

/** A slider widens the run's range by the fraction `beyond`, or reaches `times` its one value. */
const SLIDER = { beyond: 0.25, times: 2.5, steps: 250 };

/** @param {number} least @param {number} most @param {boolean} keepsSign */
function rangeAbout(least, most, keepsSign) {
  const margin = SLIDER.beyond * (most - least) || (SLIDER.times - 1) * Math.abs(most) || 1;
  const low = keepsSign ? Math.max(least - margin, 0) : least - margin;
  const step = 10 ** Math.round(Math.log10((most + margin - low) / SLIDER.steps));
  const min = rounded(Math.floor(low / step) * step, 10);
  const max = rounded(Math.ceil((most + margin) / step) * step, 10);
  return { min, max, step: rounded(step, 1) };
}

/**
 * The box takes any value that the program would. The slider is logarithmic if the sweep was.
 * @param {Store} store @param {string} name
 */
function parameterSlider(store, name) {
  const ownRange = PROFILE.slider?.(store.table, name);
  const isLog = !ownRange && Boolean(parameterNamed(name)?.log);
  const placeOf = (/** @type {number} */ value) => (isLog ? Math.log10(value) : value);
  const valueAt = (/** @type {number} */ place) =>
    isLog ? rounded(10 ** place, 4) : rounded(place, 10);
  const places = store.table.levels[name].map((level) => placeOf(Number(level)));
  const [least, most] = [places[0], places[places.length - 1]];
  const negated = withValues(store.table.values(0), [[name, -(most || 1)]]);
  const keepsSign = least > 0 || (least === 0 && objectionTo(store.table, 0, negated) !== "");
  const range = ownRange ?? rangeAbout(least, most, keepsSign && !isLog);
  const slider = html("input", { type: "range", id: `slider-${name}`, ...range });
  const box = html("input", { type: "number", id: `value-${name}`, step: "any", required: "" });
  box.ariaLabel = `${name}, exactly`;
  const showValue = () => {
    const value = parameterIn(store.state.values, name);
    slider.valueAsNumber = Number.isFinite(placeOf(value)) ? placeOf(value) : range.min;
    box.value = value !== 0 && Math.abs(value) < 1e-3 ? value.toExponential() : String(value);
  };
  const move = (/** @type {number} */ value) => {
    const values = withValues(store.state.values, [[name, value]]);
    if (admit(store, values)) store.set({ values });
    else showValue();
  };
  slider.oninput = () => move(valueAt(slider.valueAsNumber));
  box.onchange = () => box.reportValidity() && move(box.valueAsNumber);
  // A box that takes any value would step by 1.
  box.onkeydown = (event) => {
    const way = ARROWS[event.key]?.[1];
    if (!way) return;
    event.preventDefault();
    const from = box.validity.valid ? box.valueAsNumber : parameterIn(store.state.values, name);
    const value = valueAt(placeOf(from) + way * range.step);
    if (Number.isFinite(value)) move(ownRange ? Math.max(value, 0) : value);
  };
  store.watch(["values", "restarts"], showValue);
  return [html("label", { for: slider.id }, name), slider, box];
}
