import { groupByCause } from '../../checks/findings.ts';
import { describeOmissions } from '../../checks/headline.ts';
import { type Finding, type NodeStatus, type Report, statusOf } from '../../model/finding.ts';
import { ROUTES } from '../../web/routes.ts';
import { isReport } from '../answer-shapes.ts';
import { disableChecks } from '../disable-checks.ts';
import type { Settings } from '../flags.ts';
import { print } from '../print.ts';
import { formatReport } from '../text-report.ts';
import { askCluster, type SilentNode } from './ask-cluster.ts';
import { type ClusterCoverage, describeClusterCoverage, sumUpCoverage } from './coverage.ts';
import { allAnswered, countStatuses, formatSummary, gist, groupBy, isSilent, type Section } from './summary.ts';

interface CheckedNode {
  readonly node: string;
  readonly status: NodeStatus;
  readonly pod: string;
  readonly report: Report;
}

/** The nodes that share a finding. Its text is the first node's. */
interface Group extends Pick<Finding, 'id' | 'status' | 'severity' | 'reason' | 'summary' | 'details' | 'remedy'> {
  readonly nodes: readonly string[];
  /** The checks that fail because of it, or that are undecided with it. */
  readonly related: readonly string[];
}

/** What `--output=json` prints. */
interface ClusterReport {
  readonly context: string;
  readonly status: NodeStatus;
  readonly counts: Readonly<Record<string, number>>;
  readonly coverage: ClusterCoverage;
  readonly incomplete?: string;
  readonly groups: readonly Group[];
  readonly nodes: readonly (CheckedNode | SilentNode)[];
}

const WORDS = { ok: 'healthy', failing: 'failing', unknown: 'undecided' } as const;
const TAG_ORDER = ['critical', 'warning', 'unknown', 'info'];
const MOST_DETAILS = 3;

const tagOf = ({ status, severity }: Pick<Finding, 'status' | 'severity'>): string =>
  status === 'failing' ? severity : status;

/** A node's causes, each with its effects. One unreadable source leaves many checks undecided, so those count once. */
function troublesOf(
  checked: CheckedNode,
): { node: string; key: string; finding: Finding; related: readonly Finding[] }[] {
  const { node, status, report } = checked;
  const troubles = groupByCause(report.checks)
    .filter(({ finding }) => finding.status === 'failing')
    .map(({ finding, effects }) => {
      const related = effects.filter((effect) => effect.status === 'failing');
      return { node, key: `${finding.id} ${finding.severity} ${finding.reason}`, finding, related };
    });
  const [finding, ...related] = report.checks.filter((each) => each.status === 'unknown' && each.severity !== 'info');
  if (status !== 'unknown' || !finding) return troubles;
  return [...troubles, { node, key: `${finding.id} unknown ${gist(finding.summary, checked)}`, finding, related }];
}

function groupNodes(nodes: readonly CheckedNode[]): Group[] {
  const groups = groupBy(nodes.flatMap(troublesOf), ({ key }) => key).map((troubles) => {
    const { id, status, severity, reason, summary, details, remedy } = troubles[0].finding;
    const related = troubles.flatMap((trouble) => trouble.related);
    // A mere warning that causes something critical is listed with the critical groups.
    const tags = [troubles[0].finding, ...related].map(tagOf);
    const names = [...new Set(troubles.map(({ node }) => node))];
    const group = {
      id,
      status,
      severity,
      reason,
      summary,
      details,
      remedy,
      nodes: names,
      related: [...new Set(related.map((each) => each.id))],
    };
    return { group, rank: TAG_ORDER.findIndex((tag) => tags.includes(tag)) };
  });
  return groups.sort((a, b) => a.rank - b.rank).map(({ group }) => group);
}

function sectionOf(group: Group): Section {
  const { id, status, summary, details, remedy, nodes, related } = group;
  const failing = status === 'failing';
  const lines = [
    `On ${nodes[0]}: ${summary}`,
    ...details.slice(0, MOST_DETAILS).map((detail) => `- ${detail}`),
    ...(details.length > MOST_DETAILS ? [`- and ${details.length - MOST_DETAILS} more`] : []),
    related.length > 0 && `${failing ? 'It also makes these fail' : 'Also undecided'}: ${related.join(', ')}.`,
    remedy && `Fix: ${remedy}`,
  ];
  return {
    tag: tagOf(group),
    title: `with ${id}${failing ? '' : ' undecided'}`,
    nodes,
    lines: lines.filter((line) => line !== false && line !== '') as string[],
  };
}

/** "Healthy" must not claim more than the nodes' own reports do. */
function caveats(nodes: ClusterReport['nodes']): Section[] {
  const healthy = nodes.flatMap((each) =>
    each.status === 'ok' ? { node: each.node, omissions: describeOmissions(each.report.checks) } : [],
  );
  return groupBy(healthy, ({ omissions }) => omissions)
    .filter(([{ omissions }]) => omissions)
    .map((group) => ({
      tag: 'ok',
      title: 'healthy',
      nodes: group.map(({ node }) => node),
      lines: [group[0].omissions],
    }));
}

function format(report: ClusterReport, colour: boolean): string {
  const [only, second] = report.nodes;
  if (only && !second && !isSilent(only) && !report.incomplete) return formatReport(only.report, colour);
  const sections = [...report.groups.map(sectionOf), ...caveats(report.nodes)];
  return formatSummary({ ...report, subtitles: describeClusterCoverage(report.coverage) }, WORDS, sections, colour);
}

/** Prints every node's findings in groups, and gives the status of the whole. */
export async function checkCluster(settings: Settings): Promise<NodeStatus> {
  const { context, incomplete, ...asked } = await askCluster(settings, {
    route: ROUTES.findings,
    command: ['check'],
    isAnswer: isReport,
  });
  const nodes = asked.nodes.map((each): CheckedNode | SilentNode => {
    if (isSilent(each)) return each;
    const report = disableChecks(each.answer, settings['check.disable'] ?? []);
    return { node: each.node, status: statusOf(report.checks), pod: each.pod, report };
  });
  const counts = countStatuses(nodes, Object.keys(WORDS));
  const status = counts.failing ? 'failing' : counts.unknown || !allAnswered(nodes, incomplete) ? 'unknown' : 'ok';
  const checked = nodes.flatMap((each) => (isSilent(each) ? [] : each));
  const [groups, coverage] = [groupNodes(checked), sumUpCoverage(checked.map(({ report }) => report))];
  await print<ClusterReport>(settings, { context, status, counts, coverage, incomplete, groups, nodes }, format);
  return status;
}
