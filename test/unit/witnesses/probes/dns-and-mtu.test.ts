import { describe, expect, it } from 'vitest';
import { MINUTE, SECOND } from '../../../../src/lib/duration.ts';
import { type DnsAnswer, DnsJudge } from '../../../../src/witnesses/probes/dns-judge.ts';
import { MtuJudge } from '../../../../src/witnesses/probes/mtu.ts';
import { measureMtu } from '../../../../src/witnesses/probes/read-mtu.ts';

describe('the DNS', () => {
  function after(results: DnsAnswer['result'][], backends = ['10.244.1.2:53']) {
    const judge = new DnsJudge(MINUTE);
    for (const [round, result] of results.entries())
      judge.note([{ service: 'kube-system/kube-dns', address: '10.96.0.10', backends, result }], round * 30 * SECOND);
    return judge;
  }

  it.each([
    ['answered lost lost', 'settling'],
    ['answered lost lost lost', 'silent'],
    ['answered lost lost answered lost', 'settling'],
    ['lost lost lost lost', 'never'],
    ['answered not_sent not_sent not_sent', 'never'],
  ])('after %s is %s', (results, state) => {
    expect(after(results.split(' ') as never).facts[0]!.state).toBe(state);
  });

  it('is silent when kube-proxy refuses for want of backends', () => {
    expect(after(['answered', 'not_sent', 'not_sent', 'not_sent'], []).facts[0]!.state).toBe('silent');
  });

  it('is not, if a pod was answered since the first lost probe', () => {
    const judge = after(['answered', 'lost', 'lost', 'lost']);
    judge.overrule('10.96.0.10', 29 * SECOND);
    expect(judge.facts[0]!.state).toBe('silent');
    judge.overrule('10.96.0.10', 31 * SECOND);
    expect(judge.facts[0]!.state).toBe('never');
  });
});

describe('the MTU', () => {
  const through = (send: (bytes: number) => 'answered' | 'too_big' | 'lost') =>
    measureMtu({ fullSize: 1450, send: async (bytes) => send(bytes) });

  it.each([1450, 1449, 1350, 576])('of %i is found exactly', async (most) => {
    expect(await through((bytes) => (bytes <= most ? 'answered' : 'lost'))).toBe(most);
  });

  it('is no black hole if the sender is told', async () => {
    expect(await through((bytes) => (bytes <= 1300 ? 'answered' : 'too_big'))).toBe(1450);
  });

  it('is not found when small probes are lost too', async () => {
    expect(await through(() => 'lost')).toBeUndefined();
  });

  it('is a fault after the grace, for as long as the peer answers', () => {
    const judge = new MtuJudge(MINUTE);
    const holesAt = (now: number, isAnswering = true) => {
      judge.note('p', { peer: 'p', link: 'eth0', sent: 1450, passes: 1350 }, now);
      return judge.facts(() => isAnswering).blackHoles.length;
    };
    expect([holesAt(0), holesAt(MINUTE - 1), holesAt(MINUTE), holesAt(MINUTE, false)]).toEqual([0, 0, 1, 0]);
  });
});
