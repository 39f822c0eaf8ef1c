import type { ProbeFacts } from '../../model/probe-facts.ts';
import { type CheckResult, skipped, unread, type View } from '../check.ts';
import { inKnownMode } from './kube-proxy.ts';

export function withProbes(view: View, judge: (facts: ProbeFacts) => CheckResult): CheckResult {
  const reading = view.snapshot.probes;
  return inKnownMode(view, () => {
    if (reading.state === 'absent') return skipped('absent', `Not checked: ${reading.why}.`);
    return reading.state === 'ok' ? judge(reading.facts) : unread('the answers to probes', reading);
  });
}

/** Why the probes say nothing of other nodes. */
export function withoutAnswers({ peers, everAnswered, obstacle }: ProbeFacts): CheckResult {
  if (peers.known === 0)
    return skipped('no_peers', "Not checked: neither the routes nor the Services' endpoints show another node.");
  return everAnswered
    ? skipped('no_living_peer', 'Not checked: no other node answers, and none is shown to be both alive and silent.')
    : skipped(
        'no_baseline',
        `Not checked: no other node has ever answered, because ${obstacle ?? 'none was asked yet'}.`,
      );
}
