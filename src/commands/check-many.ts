// `check` with several --url.
import { isSilent } from '../fleet/answers.ts';
import { judgeReports } from '../fleet/check.ts';
import { printable } from '../lib/text.ts';
import type { NodeStatus } from '../model/finding.ts';
import { fanOut } from '../remote/fan-out.ts';
import { fetchReport, type Target } from '../remote/url.ts';
import type { Settings } from './flags.ts';
import { print } from './print.ts';
import { formatReport } from '../outputs/terminal/report.ts';

const MOST_AT_ONCE = 32;
const TALLIES = { failing: 'failing', unanswered: 'without an answer', unknown: 'undecided', ok: 'ok' };

/** Prints each exporter's report, and gives the status of the whole. */
export async function checkMany(settings: Settings, targets: readonly Target[]): Promise<NodeStatus> {
  const answers = await fanOut(targets, MOST_AT_ONCE, async (target) => ({
    node: target.name,
    answer: await fetchReport(target, settings['check.disable']),
  }));
  const { status, counts } = judgeReports(answers);
  const listed = answers.map((each) =>
    isSilent(each) ? { url: each.node, error: each.error } : { url: each.node, report: each.answer },
  );
  await print(settings, listed, (_, colour) => {
    const sections = listed.map(
      ({ url, report, error }) => `==> ${printable(url)} <==\n${report ? formatReport(report, colour) : `${error}\n`}`,
    );
    const tallies = Object.entries(TALLIES).flatMap(([name, words]) =>
      counts[name] ? `${counts[name]} ${words}` : [],
    );
    return [...sections, `Asked ${listed.length} exporters: ${tallies.join(', ')}.\n`].join('\n');
  });
  return status;
}
