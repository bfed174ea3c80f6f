import type { Role } from './snapshot.js';

export const hasExpired = ({ expires }: Role): boolean => expires !== null && Date.parse(expires) < Date.now();
