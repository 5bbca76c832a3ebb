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
  /** The value of each species at a Dirichlet wall for which none was given. */
  walls?: number[];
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
  /** The value of each species at Dirichlet walls, where one constant is given for all of them. */
  walls: (Formula | null)[];
  /** For each `--total`, its sum less its value, and then the weight of each species. */
  totals?: Formula[];
  /** It is positive inside a shape that is given by an expression. */
  shape: Formula | null;
  /** The factor by which every length has grown. */
  growth: Formula | null;
  /** Those of each step's shader. */
  constants: Record<string, Formula>;
  /** The value of each step's auxiliary fields at the walls, from those of the species. */
  atWalls: Record<string, Formula>;
};
