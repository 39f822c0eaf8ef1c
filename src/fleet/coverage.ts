// The coverage of many nodes. Each checks the same Services, so the counts are not added.
import { describeShare } from '../checks/headline.ts';
import { COVERAGE_PARTS, type CoveragePart, type Share } from '../model/coverage.ts';
import type { Report } from '../model/finding.ts';

/** How many nodes report each part, the fewest that any of them checked, and the most that any of them knows. */
export type ClusterCoverage = Partial<Record<CoveragePart, Share & { readonly nodes: number }>>;

export function sumUpCoverage(reports: readonly Report[]): ClusterCoverage {
  const summed: ClusterCoverage = {};
  for (const part of COVERAGE_PARTS) {
    const shares = reports.flatMap(({ coverage }) => coverage?.[part] ?? []);
    if (shares.length === 0) continue;
    summed[part] = {
      nodes: shares.length,
      checked: Math.min(...shares.map(({ checked }) => checked)),
      total: Math.max(...shares.map(({ total }) => total)),
    };
  }
  return summed;
}

export function describeClusterCoverage(coverage: ClusterCoverage): string[] {
  return COVERAGE_PARTS.flatMap((part) => {
    const share = coverage[part];
    if (!share) return [];
    return share.nodes === 1
      ? `${describeShare(part, share)} on 1 node.`
      : `${describeShare(part, share, 'at least ')} on each of ${share.nodes} nodes.`;
  });
}
