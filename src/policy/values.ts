const UNITS: readonly (readonly [RegExp, number])[] = [
  [/^(ms|milliseconds?)$/, 1],
  [/^(s|secs?|seconds?)$/, 1000],
  [/^(m|mins?|minutes?)$/, 60_000],
  [/^(h|hrs?|hours?)$/, 3_600_000],
];

export const MAX_INT = 2 ** 31 - 1;

/** A bare number is refused: Postgres would take it as milliseconds, and most people mean seconds. */
export function milliseconds(text: string): number | undefined {
  const [, amount, unit = ''] = /^(\d+(?:\.\d+)?)\s*([a-z]+)$/.exec(text.trim().toLowerCase()) ?? [];
  const total = Math.round(Number(amount) * (UNITS.find(([names]) => names.test(unit))?.[1] ?? Number.NaN));
  return total >= 1 && total <= MAX_INT ? total : undefined;
}

const INSTANT =
  /^(\d{4})[-/](\d\d?)[-/](\d\d?)(?:[T ](\d\d:\d\d(?::\d\d)?)(?:\.\d+)? ?(?:Z|UTC|([+-]\d\d):?(\d\d)?)?)?$/i;

/** With no time it is the start of that day, as in VALID UNTIL; with no zone, UTC, so that every machine agrees. */
export function instant(text: string): string | undefined {
  const [, year, month = '', day = '', time = '00:00', hours = '+00', minutes = '00'] = INSTANT.exec(text.trim()) ?? [];
  const date = `${year}-${month.padStart(2, '0')}-${day.padStart(2, '0')}`;
  const parsed = new Date(`${date}T${time}${hours}:${minutes}`);
  // Date would roll 30 February over into March.
  if (!year || Number.isNaN(parsed.getTime()) || new Date(date).getUTCDate() !== Number(day)) return undefined;
  return parsed.toISOString();
}
