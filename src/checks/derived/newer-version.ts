// What the checks that rest on kube-proxy's layout say about a version that is newer than any known.
import { isNewerThanKnown, NEWEST_KNOWN } from '../../proxy/versions.ts';
import { type CheckResult, unknown, type View } from '../check.ts';

const REMEDY = 'Upgrade the exporter. Until then, test a Service from this node to tell whether anything is wrong.';

/**
 * On such a version, what looks like a fault or cannot be read may be a new layout, and so is unknown. `holdsAnyway`
 * says that the result does not rest on knowing the layout, as when rules that were understood have since changed.
 */
export function allowingForNewerVersion(view: View, result: CheckResult, holdsAnyway = false): CheckResult {
  const version = view.history.lastKnown?.version;
  if (!isNewerThanKnown(version) || result.status === 'skipped') return result;
  const newer = `kube-proxy ${version} is newer than this exporter knows (${NEWEST_KNOWN})`;
  const { status, summary, details = [] } = result;
  if (holdsAnyway || status === 'ok') return { ...result, details: [...details, `${newer}.`] };
  const doubt = unknown(
    'newer_version',
    `${newer}, and it cannot tell a fault from a change in that version.`,
    REMEDY,
    [`On a known version, this check would say: ${summary}`, ...details],
  );
  return { ...doubt, confidential: result.confidential };
}
