// The files that hold the exporter's own view: from a running exporter, or from one reading of the node.
import type { Report } from '../../model/finding.ts';
import type { Listing } from '../../model/listing.ts';
import { Unavailable } from '../../model/reading.ts';
import { ROUTES } from '../../web/routes.ts';
import { disableChecks } from '../../remote/disable-checks.ts';
import type { Settings } from '../flags.ts';
import { assessNode } from '../read-node.ts';
import { describeStatus, fetchReport, readExporter, type Target } from '../../remote/url.ts';
import { formatReport } from '../text-report.ts';
import type { Part } from './contents.ts';

const MAX_PAGE_BYTES = 8 * 2 ** 20;

export interface ReportSource {
  /** A sentence for the index. */
  readonly origin: string;
  /** An error stands for the findings of an exporter that did not answer. */
  readonly report: Report | Error;
  events(): Promise<string>;
  metrics(): Promise<string>;
}

export function writeText(out: Listing, text: string): void {
  for (const line of text.trimEnd().split('\n')) out.line(line);
}

export const indentJson = (text: string): string => JSON.stringify(JSON.parse(text), undefined, 2);

/** `ifMissing` is thrown for a route that this exporter does not have. */
async function readRoute(target: Target, route: string, ifMissing: Error): Promise<string> {
  const { status, body } = await readExporter(target, route, MAX_PAGE_BYTES);
  if (status === 404) throw ifMissing;
  if (status !== 200) throw new Error(`${route} answered with ${describeStatus(status)}`);
  return body.toString();
}

export async function fromExporter(target: Target, settings: Settings): Promise<ReportSource> {
  const path = settings['web.telemetry-path'];
  return {
    origin: `The findings, events and metrics come from the exporter that runs at ${target.name}.`,
    report: disableChecks(await fetchReport(target), settings['check.disable'] ?? []),
    events: () =>
      readRoute(target, ROUTES.events, new Unavailable('absent', 'that exporter is too old to keep events')),
    metrics: () => readRoute(target, path, new Error(`the exporter has no ${path}. Give its --web.telemetry-path`)),
  };
}

export function fromSilentExporter(error: Error): ReportSource {
  const fail = (): Promise<never> => Promise.reject(error);
  const origin = 'The exporter on this node did not answer. With --local, the bundle command checks the node itself.';
  return { origin, report: error, events: fail, metrics: fail };
}

export async function fromOneReading(settings: Settings): Promise<ReportSource> {
  const assessment = await assessNode(settings);
  return {
    origin: 'No running exporter was asked. The findings and metrics come from one reading of the node.',
    report: assessment.confidentialReport(),
    events: () => Promise.reject(new Unavailable('absent', 'only a running exporter remembers events')),
    async metrics() {
      const [{ renderMetrics }, { METRICS }] = await Promise.all([
        import('../../metrics/render.ts'),
        import('../catalogue.ts'),
      ]);
      return renderMetrics(METRICS, assessment);
    },
  };
}

export function reportParts(source: ReportSource): Part[] {
  const report = (): Report => {
    if (source.report instanceof Error) throw source.report;
    return source.report;
  };
  return [
    {
      path: 'findings.txt',
      about: 'The result of every check, as the check command prints it. Start here.',
      essential: true,
      write: (out) => writeText(out, formatReport(report(), false)),
    },
    {
      path: 'findings.json',
      about: 'The same findings, as /api/v1/findings gives them.',
      essential: true,
      write: (out) => writeText(out, JSON.stringify(report(), undefined, 2)),
    },
    {
      path: 'events.json',
      about: "The checks' recent changes of state, the newest first.",
      write: async (out) => writeText(out, indentJson(await source.events())),
    },
    {
      path: 'metrics.txt',
      about: "The exporter's metrics.",
      write: async (out) => writeText(out, await source.metrics()),
    },
  ];
}

/** All that another machine's exporter can tell about its kube-proxy. */
export function relayedPart(target: Target): Part {
  const noRelay = new Unavailable('absent', 'that exporter runs without --kube-proxy.relay');
  return {
    path: 'kube-proxy/metrics.txt',
    about: "kube-proxy's own metrics page, as the exporter relays it.",
    write: async (out) => writeText(out, await readRoute(target, ROUTES.relay, noRelay)),
  };
}
