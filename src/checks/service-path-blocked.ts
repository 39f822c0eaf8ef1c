import { formatDuration, SECOND } from '../lib/duration.ts';
import { listSome } from '../lib/text.ts';
import { CAUSE_REASONS, type PodLinkFacts } from '../model/cause.ts';
import {
  type Blockage,
  type BlockedPath,
  blockagesOf,
  type PathFacts,
  type PathOrigin,
  type PathProblem,
} from '../model/path-facts.ts';
import { factsOf } from '../model/reading.ts';
import { replacingDataplane } from '../proxy/replacement.ts';
import { isNewerThanKnown } from '../proxy/versions.ts';
import { type Check, type CheckResult, failing, ok, skipped, unknown, unread, type View } from './check.ts';
import { withCauses } from './derived/causes.ts';
import { inKnownMode, type Mode } from './derived/kube-proxy.ts';
import { allowingForNewerVersion } from './derived/newer-version.ts';
import { ipvsHoldsServices, rulesHoldServices } from './derived/no-services.ts';
import { NOT_PROGRAMMED } from './derived/preventions.ts';

export const CLIENTS: Record<PathOrigin, string> = {
  node: 'the node itself',
  pod: "the node's pods",
  outside: 'clients outside',
  hairpin: 'its own pod',
};

const { pod_route, pod_arp, pod_range } = CAUSE_REASONS;

const reasons: Record<PathProblem, string> = {
  firewall: 'a firewall rule or policy drops connections to Services',
  captured: "another owner's rule sends a Service's connections to the wrong address",
  untranslated: "connections to a Service do not reach kube-proxy's translation",
  route: 'connections to Services have no working route',
  rp_filter: 'rp_filter drops connections to a Service',
  subnet_overlap: 'the pod subnet overlaps the Service range',
  hairpin: 'a pod cannot reach itself through its Service',
  reply: "a Service's replies do not match their connections",
};

function describe({ first: { origin, client, obstacle, backends }, services }: Blockage, most = 3): string {
  const from = `from ${CLIENTS[origin]}${client ? ` (traced from ${client})` : ''}`;
  const names = listSome(services, most);
  if (!backends) return `${names} cannot be reached ${from}. ${obstacle}`;
  if (backends.length === 0) return `Some connections to ${names} fail ${from}. ${obstacle}`;
  return `The ${backends.length > 1 ? 'backends' : 'backend'} ${listSome(backends)} of ${names} cannot be reached ${from}. ${obstacle}`;
}

const wholeRules = (blockages: readonly Blockage[]): string[] => [
  ...new Set(blockages.flatMap(({ first }) => first.wholeRule ?? [])),
];

function explainCommand({ target, origin, client }: BlockedPath): string {
  return `kube-proxy-exporter explain ${target} --from=${client ?? origin}`;
}

function unblocked(facts: PathFacts, now: number): CheckResult {
  const { frontends, traces, settling, tracedAt, sysctlOff, undecidable = [] } = facts;
  if (frontends.sampled === 0) {
    const none = skipped('no_services', "kube-proxy's rules hold no Service with a backend to trace to.");
    return { ...none, preventedBy: NOT_PROGRAMMED };
  }
  if (sysctlOff) {
    const because = `${sysctlOff} is off`;
    return { ...unknown('prevented', `Not checked, because ${because}.`), preventedBy: { sysctl_wrong: because } };
  }
  const origins = (['node', 'pod', 'outside'] as const).map((origin) => {
    const { delivered, blocked, depends } = traces[origin];
    return { name: CLIENTS[origin], decided: delivered + blocked, blocked, depends };
  });
  const doubts = undecidable.length > 0 ? [`The traces could not decide ${undecidable.join('; ')}.`] : [];
  const decided = origins.filter((each) => each.decided > 0);
  if (decided.length === 0 && settling.length === 0) {
    const summary =
      'Not checked: every trace met something that it cannot decide, such as a rate limit. Run explain to see what.';
    return { ...skipped('undecidable', summary), confidential: doubts };
  }
  const intended = origins.reduce((sum, { blocked }) => sum + blocked, 0) - settling.length;
  const from =
    decided.length > 0
      ? ` from ${decided
          .map(({ name }) => name)
          .join(', ')
          .replace(/, ([^,]*)$/, ' and $1')}`
      : '';
  const age = formatDuration(Math.max(SECOND, now - tracedAt));
  const summary = `Traces${from} to ${frontends.sampled} of ${frontends.programmed} Service addresses found no lasting fault, ${age} ago.`;
  const blockages = blockagesOf(settling);
  const details = [
    ...blockages.map((blockage) => `This is being confirmed: ${describe(blockage)}`),
    ...(intended > 0
      ? [`${intended} of the paths are blocked in a way that looks intended, such as by a NetworkPolicy.`]
      : []),
    ...origins.flatMap(({ name, depends }) =>
      depends > 0 ? `${depends} of the paths from ${name} depend on something that a trace cannot decide.` : [],
    ),
  ];
  return { ...ok(summary, details), confidential: [...wholeRules(blockages), ...doubts] };
}

function faultOf(blocked: readonly BlockedPath[], allCutOff: boolean): CheckResult | undefined {
  const blockages = blockagesOf(blocked);
  const [gravest] = blockages;
  if (!gravest) return undefined;
  const { first } = gravest;
  const isCritical =
    allCutOff || blocked.some(({ essential, origin, backends }) => essential && !backends && origin !== 'hairpin');
  return failing({
    reason: first.problem,
    severity: isCritical ? 'critical' : 'warning',
    summary: describe(gravest),
    details: [
      ...blockages.slice(1, 8).map((blockage) => describe(blockage, 10)),
      `Only a sample of the Services was traced. To see the whole path, run: ${explainCommand(first)}`,
    ],
    confidential: wholeRules(blockages.slice(0, 8)),
    remedy: first.fix,
    subjects: blocked.flatMap(({ service, client, link, backends }) =>
      (backends?.length ? backends : [undefined]).map((backend) => ({ service, backend, client, link })),
    ),
  });
}

function strandedPods({ stranded, othersAreWell }: PodLinkFacts): CheckResult | undefined {
  const [first] = stranded;
  if (!first) return undefined;
  const pods = othersAreWell
    ? `Some pods on this node (${listSome(stranded.map(({ address }) => address))})`
    : "This node's pods";
  const result = failing({
    reason: first.cause.kind,
    severity: othersAreWell ? 'warning' : 'critical',
    summary: `${pods} are cut off.`,
    details: [],
    remedy: first.cause.fix,
    subjects: stranded.map(({ address, link }) => ({ client: address, link })),
  });
  return withCauses(
    result,
    stranded.map(({ cause }) => cause),
  );
}

/** The traces' fault names Services, so it leads unless the other is graver. What blocks a misplaced pod is only an effect. */
function graverOf(traced: CheckResult, ofPods: CheckResult | undefined): CheckResult {
  if (!ofPods) return traced;
  if (traced.status !== 'failing') return ofPods;
  const isGraver = ofPods.severity === 'critical' && traced.severity !== 'critical';
  const [first, second] = isGraver || ofPods.reason === 'pod_range' ? [ofPods, traced] : [traced, ofPods];
  const severity = isGraver ? ofPods.severity : traced.severity;
  return { ...first, severity, details: [second.summary, ...(first.details ?? [])] };
}

/** Traces that found nothing to follow say nothing of the Services that kube-proxy has written since. */
function precedesServices(view: View, { frontends, tracedAt }: PathFacts, mode: Mode): boolean {
  if (frontends.sampled > 0) return false;
  const [rules, ipvs] = [factsOf(view.snapshot.rules), factsOf(view.snapshot.ipvs)];
  const holdsServices =
    mode === 'ipvs' ? ipvs && ipvsHoldsServices(ipvs) : rules && rulesHoldServices(view, rules, mode);
  return (
    !!holdsServices &&
    Object.values(view.history.run?.syncs ?? {}).some(({ syncedAt = -Infinity }) => syncedAt > tracedAt)
  );
}

function judgeTraces(view: View, mode: Mode): CheckResult {
  const reading = view.snapshot.service_paths;
  const dataplane = replacingDataplane(view);
  if (dataplane)
    return skipped('replaced', `${dataplane}'s eBPF dataplane appears to serve Services, and cannot be traced.`);
  if (reading.state === 'absent') return skipped('absent', `Nothing is traced, since ${reading.why}.`);
  if (reading.state !== 'ok') return unread("the node's rules and routes", reading);
  const { blocked, allCutOff, outdated } = reading.facts;
  if (outdated)
    return unknown(
      'outdated',
      "The node's rules or routes have changed since the last traces, which are too costly to repeat yet.",
    );
  if (precedesServices(view, reading.facts, mode))
    return unknown('outdated', 'kube-proxy has written its Services since the last traces. The next are due shortly.');
  const isNewer = isNewerThanKnown(view.history.lastKnown?.version);
  const certain = blocked.filter(({ restsOnLayout }) => !(isNewer && restsOnLayout));
  const result = faultOf(certain.length > 0 ? certain : blocked, allCutOff) ?? unblocked(reading.facts, view.now);
  // Rules in a new layout can look like no Service at all.
  const isBlind = isNewer && result.reason === 'no_services';
  return allowingForNewerVersion(
    view,
    isBlind ? { ...result, status: 'unknown' } : result,
    certain.length > 0 || (blocked.length === 0 && !isBlind),
  );
}

export const servicePathBlocked: Check = {
  id: 'service_path_blocked',
  severity: 'critical',
  failsWhen:
    "a rule, a route or a link blocks a trace to a sampled Service, or to some of its backends, for half of the grace period, and nothing shows that this is intended. It is a warning unless the API server's Service, the DNS or every sampled Service is cut off. It also fails if the node does not route to its own pods or answer their ARP requests, or if they lie outside its pod range",
  reasons: { ...reasons, pod_route, pod_arp, pod_range },
  collectors: ['service_paths', 'kubeproxy'],
  causedBy: ['address_captured', 'ipset_wrong_type', 'ipset_full', 'rules_missing', 'dataplane_drift'],
  alert: {
    name: 'KubeProxyServicePathBlocked',
    for: '30s',
    summary: 'A rule, route or link on the node blocks connections to Services.',
    impact: 'New connections on that path fail. Restarting kube-proxy does not remove what others have put there.',
  },
  judge: (view) =>
    inKnownMode(view, (mode) => {
      const pods = factsOf(view.snapshot.pod_links);
      return graverOf(judgeTraces(view, mode), pods && strandedPods(pods));
    }),
};
