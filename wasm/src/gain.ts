/** A predicted gain smaller than this is not presented as one. */
export const NEGLIGIBLE_GAIN = 0.01;

export const clearlyBelow = (score: number, other: number): boolean =>
  other - score >= NEGLIGIBLE_GAIN * Math.abs(other);
