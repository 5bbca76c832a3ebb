// What `program.rs` generates from the model, ahead of the other scripts.

interface Inputs {
  /** Of each of the model's parameters. Only the free ones are read. */
  parameters: number[];
  species: number[];
  position: number[];
  sides: number[];
  /** It is 0 unless it is given. */
  time?: number;
  /** Only the constants of a step read these. */
  spacing?: number;
  timeStep?: number;
  /** Only a start draws these. */
  uniform?: () => number;
  normal?: () => number;
}

type Formula = (inputs: Inputs) => number[];

declare const FORMULAS: {
  /** The reaction of each species, and then the rows of the Jacobian. */
  reactions: Formula;
  /** The rows of the matrix of each of the model's `powers`, about a uniform state. */
  transport: Formula;
  /** Every parameter, from the free ones. */
  derivations: Formula;
  starts: (Formula | null)[];
  /** The value of each species at Dirichlet walls, where that is given. */
  walls: (Formula | null)[];
  /** For each `--total`, its sum less its value, and then the weight of each species. */
  totals?: Formula[];
  /** Those of each step's shader. */
  constants: Record<string, Formula>;
  /** The value of each step's auxiliary fields at the walls, from those of the species. */
  atWalls: Record<string, Formula>;
};
