import { describe, expect, test } from 'vitest';
import { CHECKS } from '../../../src/checks/all.ts';
import { ConditionJudge, conditionToWrite } from '../../../src/outputs/node-report/condition.ts';
import { EventJudge, EventQueue } from '../../../src/outputs/node-report/events.ts';
import { alertWaitMs, type Level } from '../../../src/outputs/node-report/lasting-faults.ts';
import { HOUR, MINUTE, SECOND } from '../../../src/lib/duration.ts';
import type { Finding } from '../../../src/model/finding.ts';
import type { NodeCondition, NodeEvent } from '../../../src/model/node-report.ts';
import { SimulatedNode } from '../../support/simulated-node.ts';

const STEP = 5 * SECOND;
const TIMING = { recoveryMs: MINUTE, settleMs: 5 * MINUTE };
const HEALTHY = new SimulatedNode().assess().findings;
const FAILING = { status: 'failing', summary: 'It broke.' } as const;
const WARNING = { ...FAILING, severity: 'warning' } as const;
const UNKNOWN = { status: 'unknown', summary: 'It is unread.' } as const;
const waitOf = (id: string, level: Level = 'critical') =>
  alertWaitMs(
    CHECKS.find((check) => check.id === id)!,
    level,
  );
const RULES_WAIT = waitOf('rules_missing');

class Reporter {
  now = 0;
  stored?: NodeCondition;
  writes: string[] = [];
  events: NodeEvent[] = [];
  private condition = new ConditionJudge(CHECKS, TIMING);
  private eventJudge = new EventJudge(CHECKS, TIMING.recoveryMs);

  restart(): this {
    this.condition = new ConditionJudge(CHECKS, TIMING);
    return this;
  }

  /** Assesses every 5 s, with these checks differing from a healthy node's. */
  pass(ms: number, changes: Record<string, Partial<Finding>> = {}): this {
    const findings = HEALTHY.map((finding) => ({ ...finding, ...changes[finding.id] }));
    for (const end = this.now + ms; this.now < end; this.now += STEP) {
      const judged = this.condition.judge(findings, this.now, this.stored?.status);
      const written = conditionToWrite(this.stored, judged, this.now, 10 * MINUTE);
      if (written) this.writes.push(`${written.status} ${written.reason}`);
      this.stored = written ?? this.stored;
      this.events.push(...this.eventJudge.judge(findings, this.now));
    }
    return this;
  }

  get statuses(): string[] {
    return this.writes.filter((write, at) => write !== this.writes[at - 1]);
  }

  get reasons(): string[] {
    return this.events.map(({ reason }) => reason);
  }
}

const healthy = () => new Reporter().pass(STEP);
const broken = () => healthy().pass(RULES_WAIT + STEP, { rules_missing: FAILING });

describe('the condition', () => {
  test('is written once and then only as a heartbeat, which keeps the time of the transition', () => {
    const reporter = new Reporter().pass(HOUR);
    expect(reporter.writes).toEqual(Array(6).fill('False ChecksPass'));
    expect(reporter.stored).toMatchObject({ transitionAt: 0, heartbeatAt: 50 * MINUTE });
  });

  test('turns True when the alert would fire, and no sooner', () => {
    const reporter = healthy().pass(RULES_WAIT, { rules_missing: FAILING });
    expect(reporter.stored?.status).toBe('False');
    reporter.pass(STEP, { rules_missing: FAILING });
    expect(reporter.stored).toMatchObject({ status: 'True', reason: 'RulesMissing', message: 'It broke.' });
  });

  test('ignores warnings, short faults that recur, and a short fault that is followed by blindness', () => {
    const reporter = healthy().pass(HOUR, { service_path_blocked: WARNING, mode_leftovers: FAILING });
    for (let round = 0; round < 20; round++) reporter.pass(RULES_WAIT / 2, { rules_missing: FAILING }).pass(STEP);
    reporter.pass(STEP, { rules_missing: FAILING }).pass(4 * MINUTE, { rules_missing: UNKNOWN });
    reporter.pass(STEP, { rules_missing: FAILING }).pass(MINUTE);
    expect(reporter.statuses).toEqual(['False ChecksPass']);
  });

  test('ignores a restart of kube-proxy, and counts a crash loop as one outage', () => {
    const down = { kube_proxy_down: FAILING, sync_stale: UNKNOWN };
    const reporter = healthy()
      .pass(30 * SECOND, down)
      .pass(5 * MINUTE);
    expect(reporter.statuses).toEqual(['False ChecksPass']);
    for (let round = 0; round < 30; round++) reporter.pass(40 * SECOND, down).pass(10 * SECOND);
    expect(reporter.statuses).toEqual(['False ChecksPass', 'True KubeProxyDown']);
  });

  test('names the root cause, even before that has lasted', () => {
    const effect = { rules_missing: { ...FAILING, causedBy: ['ipset_wrong_type'] } };
    const reporter = healthy().pass(RULES_WAIT, { rules_missing: FAILING });
    reporter.pass(STEP, { ...effect, ipset_wrong_type: { ...FAILING, summary: 'The cause.' } });
    expect(reporter.stored).toMatchObject({ status: 'True', reason: 'IpsetWrongType', message: 'The cause.' });
  });

  test('is not written again for a new message', () => {
    const reporter = broken().pass(5 * MINUTE, { rules_missing: { ...FAILING, summary: 'It broke 3 times.' } });
    expect(reporter.writes).toHaveLength(2);
  });

  test('stays True through a short pass and a short unknown, and ends after a minute of passing', () => {
    const reporter = broken()
      .pass(30 * SECOND)
      .pass(4 * MINUTE, { rules_missing: UNKNOWN })
      .pass(MINUTE);
    expect(reporter.stored?.status).toBe('True');
    expect(reporter.pass(STEP).statuses).toEqual(['False ChecksPass', 'True RulesMissing', 'False ChecksPass']);
  });

  test.each([healthy, broken])('turns Unknown after 5 blind minutes, and names the check (%#)', (start) => {
    const reporter = start().pass(5 * MINUTE, { rules_missing: UNKNOWN });
    expect(reporter.stored?.status).not.toBe('Unknown');
    expect(reporter.pass(STEP, { rules_missing: UNKNOWN }).stored).toMatchObject({
      status: 'Unknown',
      message: 'These checks cannot be decided: rules_missing. It is unread.',
    });
  });

  test('is Unknown where no critical check runs', () => {
    const skipped = Object.fromEntries(CHECKS.map(({ id }) => [id, { status: 'skipped' } as const]));
    expect(new Reporter().pass(STEP, skipped).writes).toEqual(['Unknown ChecksSkipped']);
  });

  test('survives a new exporter whose checks first are unknown, then pass, and then fail again', () => {
    const reporter = broken();
    const { transitionAt } = reporter.stored!;
    reporter
      .restart()
      .pass(20 * SECOND, { rules_missing: UNKNOWN })
      .pass(3 * MINUTE);
    reporter.pass(HOUR, { rules_missing: FAILING });
    expect(reporter.statuses).toEqual(['False ChecksPass', 'True RulesMissing']);
    expect(reporter.stored?.transitionAt).toBe(transitionAt);
  });

  test('is cleared by a new exporter that has seen no fault for 5 minutes', () => {
    const reporter = broken()
      .restart()
      .pass(5 * MINUTE);
    expect(reporter.stored?.status).toBe('True');
    expect(reporter.pass(STEP).stored?.status).toBe('False');
  });

  test('keeps text from outside short and on one line', () => {
    const summary = `a\n\u001b[2J${'b'.repeat(5000)}`;
    expect(broken().pass(10 * MINUTE, { rules_missing: { ...FAILING, summary } }).stored?.message).toMatch(
      /^a\uFFFD{2}\[2Jb{300,330}…$/,
    );
  });
});

describe('Events', () => {
  test('tell of a fault once, and of its end once', () => {
    const reporter = broken().pass(HOUR, { rules_missing: FAILING }).pass(HOUR, { rules_missing: UNKNOWN });
    expect(reporter.events).toMatchObject([
      { type: 'Warning', reason: 'RulesMissing', message: 'Critical: It broke.' },
    ]);
    expect(reporter.pass(HOUR).events.slice(1)).toMatchObject([
      {
        type: 'Normal',
        reason: 'RulesMissingResolved',
        message: expect.stringMatching(/passes again, after failing for 1h/),
      },
    ]);
  });

  test('leave out short faults, information, and the effects of a fault that has its Event', () => {
    const reporter = healthy()
      .pass(RULES_WAIT, { rules_missing: FAILING })
      .pass(HOUR, { conntrack_invalid_unprotected: FAILING });
    expect(reporter.reasons).toEqual([]);
    reporter.pass(HOUR, { conntrack_full: FAILING, kube_proxy_down: { ...FAILING, causedBy: ['conntrack_full'] } });
    expect(reporter.pass(HOUR).reasons).toEqual(['ConntrackFull', 'ConntrackFullResolved']);
  });

  test('tell of a warning, and again when it has become critical', () => {
    const reporter = healthy().pass(HOUR, { conntrack_full: WARNING }).pass(HOUR, { conntrack_full: FAILING });
    reporter.pass(HOUR, { conntrack_full: WARNING });
    expect(reporter.events.map(({ message }) => message)).toEqual(['Warning: It broke.', 'Critical: It broke.']);
  });

  test('go out 10 at once and then one every 5 minutes, and the newest is never lost', () => {
    const queue = new EventQueue<number>();
    const sent: number[] = [];
    for (let now = 0; now < 2 * HOUR; now += STEP) {
      if (now < HOUR) queue.add([now]);
      const next = queue.next(now);
      if (next === undefined) continue;
      queue.sent(next, now);
      sent.push(next);
    }
    expect(sent).toHaveLength(10 + 11 + 10);
    expect(sent.at(-1)).toBe(HOUR - STEP);
  });
});
