const at = (row: readonly number[], column: number): number => row[column] ?? Infinity;

/** How many insertions, deletions, replacements and swaps of neighbours turn one text into the other. */
function editDistance(a: string, b: string): number {
  let twoAbove: number[] = [];
  let above = Array.from({ length: b.length + 1 }, (_, column) => column);
  for (let i = 1; i <= a.length; i++) {
    const row = [i];
    for (let j = 1; j <= b.length; j++) {
      const swapped = i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1];
      const replace = at(above, j - 1) + (a[i - 1] === b[j - 1] ? 0 : 1);
      row[j] = Math.min(replace, at(above, j) + 1, at(row, j - 1) + 1, swapped ? at(twoAbove, j - 2) + 1 : Infinity);
    }
    [twoAbove, above] = [above, row];
  }
  return at(above, b.length);
}

/**
 * The candidates that a mistyped name may have meant, the likeliest first. Letter case is ignored. A candidate
 * counts if it is a few edits away or contains the name, so there may be none.
 */
export function nearest(name: string, candidates: Iterable<string>, most = 3): string[] {
  const typed = name.toLowerCase();
  const allowedEdits = Math.max(1, Math.min(4, Math.floor(typed.length / 3)));
  const found: { candidate: string; distance: number }[] = [];
  for (const candidate of new Set(candidates)) {
    const known = candidate.toLowerCase();
    const extra = known.length - typed.length;
    if (typed.length >= 3 && known.includes(typed)) {
      found.push({ candidate, distance: extra });
    } else if (Math.abs(extra) <= allowedEdits) {
      const distance = editDistance(typed, known);
      if (distance <= allowedEdits) found.push({ candidate, distance });
    }
  }
  return found
    .toSorted((a, b) => a.distance - b.distance || (a.candidate < b.candidate ? -1 : 1))
    .slice(0, most)
    .map(({ candidate }) => candidate);
}
