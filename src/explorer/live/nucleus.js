// This file lays a disturbance that the search found into the domain. It follows
// src/spec/nucleus.rs, which explains the constants, and is tested against it.

/* global clamped */
/* exported drawNucleus */

/**
 * @typedef {object} Nucleus
 * @property {number[]} background The uniform state around it.
 * @property {Structure | null} structure Without this, the start is the background with noise.
 */

/**
 * @typedef {object} Structure
 * @property {"spots" | "scatter" | "lattice" | "stripes" | "band" | "broken_band"} layout
 * @property {boolean} is_wave Whether it travels towards the end of its profile.
 * @property {number[][]} profile Each species less its background, at the points (i + 1/2) step.
 * @property {number} step
 * @property {number} radius
 * @property {number} spacing The mesh spacing that resolves it.
 */

/**
 * The position and the sides leave out any axis that has a single mesh point.
 * @typedef {{position: number[], sides: number[], hasWalls: boolean}} Site
 */

/** Each spot has a centre, as fractions of the sides, and a stretch along each axis. */
const NUCLEUS_SPOTS = [
  { centre: [0.42, 0.47], stretch: [1, 1] },
  { centre: [0.76, 0.22], stretch: [1.25, 1] },
  { centre: [0.2, 0.83], stretch: [1, 1.15] },
  { centre: [0.13, 0.16], stretch: [0.6, 0.7] },
  { centre: [0.84, 0.58], stretch: [0.6, 2.5] },
  { centre: [0.58, 0.8], stretch: [3, 1] },
  { centre: [0.45, 0.12], stretch: [1.8, 0.5] },
  { centre: [0.15, 0.5], stretch: [0.4, 0.9] },
  { centre: [0.5, 0.55], stretch: [0.8, 0.6] },
];
/** These are the sides of a lattice's box in one and two dimensions, in radii. */
const LATTICE_BOXES = [[2], [1.905, 3.299]];
/** There is a single spot unless the domain is this many times as wide as a spot's radius. */
const ROOM_FOR_SEVERAL = 16;
/** The spots are drawn together into this fraction of each side. */
const SEEDED = 0.6;
/** A band bends by the fraction `bend` of the domain, and its free end fades over `fade` spacings. */
const BAND = { bend: 0.02, fade: 4 };

/** @param {Structure} structure @param {Site} site */
function distanceToSpots({ layout, radius }, { position, sides, hasWalls }) {
  const usual = sides.every((side) => side > ROOM_FOR_SEVERAL * radius) ? 3 : 1;
  const spots = layout === "scatter" ? NUCLEUS_SPOTS : NUCLEUS_SPOTS.slice(0, usual);
  const distances = spots.map(({ centre, stretch }) => {
    const gaps = sides.map((side, axis) => {
      const gap = Math.abs(position[axis] - (0.5 + SEEDED * (centre[axis] - 0.5)) * side);
      return (hasWalls ? gap : Math.min(gap, side - gap)) / stretch[axis];
    });
    return Math.hypot(...gaps);
  });
  return Math.min(...distances);
}

/**
 * The lattice has a centre at each corner of a box and, unless it is on a line, one in the middle.
 * The box is stretched so that a whole number of them fills the domain.
 * @param {Structure} structure @param {number[]} position @param {number[]} sides
 */
function distanceToLattice({ radius, step }, position, sides) {
  const distances = (sides.length > 1 ? [0, 0.5] : [0]).map((shift) => {
    const gaps = LATTICE_BOXES[sides.length - 1].map((usual, axis) => {
      const period = sides[axis] / Math.max(Math.round(sides[axis] / (usual * radius)), 1);
      const phase = position[axis] / period + shift;
      return (phase - Math.round(phase)) * period;
    });
    return Math.hypot(...gaps);
  });
  return Math.min(...distances, radius - step / 2);
}

/** @param {Structure} structure @param {Site} site */
function placeInBand({ layout, is_wave, profile, step, spacing }, { position, sides, hasWalls }) {
  const [[along, across], [length, width]] = [position, sides];
  // A wave's head, which is the end of the profile, lies inside the domain even if its tail does not.
  const extent = step * profile[0].length;
  let place = along - Math.min((length - extent) / 2, is_wave ? 0.9 * length - extent : Infinity);
  let inside = Infinity;
  if (sides.length > 1) {
    const angle = (2 * Math.PI * across) / width;
    place += (BAND.bend * length * (Math.sin(angle) + Math.cos(3 * angle))) / 2;
    if (layout === "broken_band") {
      inside = hasWalls ? width / 2 - across : width / 4 - Math.abs(across - width / 2);
    }
  }
  const weight = 0.5 + 0.5 * Math.tanh((2 * inside) / (BAND.fade * spacing));
  return { place: place < 0 ? Infinity : place, weight };
}

/** Returns the place in the profile that a site shows, and the weight with which it does. @param {Structure} structure @param {Site} site */
function placeInProfile(structure, site) {
  const { position, sides } = site;
  switch (structure.layout) {
    case "spots":
    case "scatter":
      return { place: distanceToSpots(structure, site), weight: 1 };
    case "lattice":
      return { place: distanceToLattice(structure, position, sides), weight: 1 };
    case "stripes":
      return { place: distanceToLattice(structure, position, sides.slice(0, 1)), weight: 1 };
    case "band":
    case "broken_band":
      return placeInBand(structure, site);
  }
}

/** Interpolates linearly between `values` at the places i + 1/2, with zeros after the last. @param {number[]} values @param {number} place */
function interpolated(values, place) {
  const at = clamped(place - 0.5, 0, values.length);
  const [index, share] = [Math.floor(at), at % 1];
  return (values[index] ?? 0) * (1 - share) + (values[index + 1] ?? 0) * share;
}

/** @param {Float64Array[]} field @param {Nucleus} nucleus @param {Grid} grid */
function drawNucleus(field, { background, structure }, { nx, ny, dx, boundary }) {
  background.forEach((value, species) => field[species].fill(value));
  const axes = [0, 1].filter((axis) => [nx, ny][axis] > 1);
  const [sides, hasWalls] = [
    axes.map((axis) => [nx, ny][axis] * dx),
    boundary[axes[0]] !== "periodic",
  ];
  for (let point = 0; structure && point < nx * ny; point++) {
    const position = axes.map((axis) => ([point % nx, Math.floor(point / nx)][axis] + 0.5) * dx);
    const { place, weight } = placeInProfile(structure, { position, sides, hasWalls });
    structure.profile.forEach((rises, species) => {
      field[species][point] += weight * interpolated(rises, place / structure.step);
    });
  }
}
