import { distance } from 'fastest-levenshtein';

/** The candidate that `text` is most likely a slip for. A schema that both share does not make two names alike. */
export function nearest(text: string, candidates: Iterable<string>): string | undefined {
  const typed = text.toLowerCase();
  const lastPart = typed.length - typed.lastIndexOf('.') - 1;
  let limit = lastPart < 3 ? 1 : Math.min(4, Math.max(2, Math.floor(lastPart / 3)));
  let best: string | undefined;
  for (const candidate of candidates) {
    if (Math.abs(candidate.length - typed.length) > limit) continue;
    const edits = distance(typed, candidate.toLowerCase());
    if (edits > limit) continue;
    best = candidate;
    limit = edits - 1;
  }
  return best;
}

/** A sentence to append to a message, or '' where nothing is close. */
export function didYouMean(text: string, candidates: Iterable<string>): string {
  const best = nearest(text, candidates);
  return best === undefined ? '' : ` Did you mean "${best}"?`;
}
