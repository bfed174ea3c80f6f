/**
 * CI runners take orders from a job's output: GitHub's from a line that starts with `::` or holds `##[`, Azure's from
 * `##vso[`. This spells one character of each as an escape, which inside a JSON string means the same.
 */
export const inert = (text: string): string =>
  text.replace(/^([^\S\n]*)::/gm, '$1\\u003a:').replace(/#(#(?:vso)?\[)/gi, '\\u0023$1');
