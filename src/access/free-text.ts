import type { Column } from '../catalog/snapshot.js';

/** Booleans, dates, enums, network addresses, numbers and intervals. */
const PLAIN_CATEGORIES = 'BDEINT';
const PLAIN_TYPES =
  /^(_?uuid|_(bool|int[248]|float[48]|numeric|date|time|timestamp|timestamptz)|(int[48]|num|ts|tstz|date)(multi)?range)$/;

/**
 * Every type counts that is not known to have no room for a sentence.
 */
export const mayHoldText = ({ category, type }: Column): boolean =>
  !PLAIN_CATEGORIES.includes(category) && !(PLAIN_TYPES.test(type) && category !== 'C');
