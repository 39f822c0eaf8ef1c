import { describe, expect, it } from 'vitest';
import { SeenFlows } from '../../../../src/witnesses/flows/seen-flows.ts';
import { type Connections, PathWatch, type ProgrammedService } from '../../../../src/witnesses/flows/silent-paths.ts';

const HOLD = 120;

/** From a pod, through Service number `service`, to its backend on node number `peer`. 0 is this node. */
function to(service: number, peer: number, overrides: Partial<Connections> = {}): Connections {
  return {
    origin: 'pod',
    source: '10.244.0.5',
    frontend: `TCP 10.96.0.${service}:80`,
    backend: `10.244.${peer}.${service}:8080`,
    remote: peer > 0 ? { peer: `node n${peer}`, link: 'flannel.1', onLink: false } : undefined,
    at: 0,
    count: 2,
    leavesAs: '10.244.0.5',
    ...overrides,
  };
}

function rulesFor(all: Connections[], nameOf = (frontend: string) => frontend): Map<string, ProgrammedService> {
  return new Map(
    all.map(({ frontend }) => [
      frontend,
      {
        name: nameOf(frontend),
        backends: all.filter((each) => each.frontend === frontend).map((each) => each.backend),
      },
    ]),
  );
}

/** The silent paths after the same traffic has gone on for this long. */
function after(
  unanswered: Connections[],
  answered: Connections[] = [],
  { seconds = 2 * HOLD, rules = rulesFor(unanswered), policy = false } = {},
) {
  const watch = new PathWatch(HOLD);
  let suspects: ReturnType<PathWatch['round']> = [];
  for (let now = 0; now <= seconds; now += 30) {
    const at = (time: number) => (each: Connections) => ({ ...each, at: time });
    suspects = watch.round(unanswered.map(at(now - 3)), answered.map(at(now)), now);
  }
  return watch.confirm(policy ? watch.beyondPolicy(suspects, seconds) : suspects, rules, seconds);
}

const CUT = [to(1, 1), to(2, 1), to(3, 1)];

describe('a silent path', () => {
  it('is one node, while others answer', () => {
    expect(after(CUT, [to(4, 2)])).toEqual([
      {
        origin: 'pod',
        scope: 'peer',
        link: 'flannel.1',
        peers: ['node n1'],
        services: CUT.map(({ frontend }) => frontend),
        subjects: CUT.map(({ frontend, backend }) => ({
          service: frontend,
          backend,
          client: '10.244.0.5',
          peer: 'n1',
          link: 'flannel.1',
        })),
        flows: 6,
        leavesAs: ['10.244.0.5'],
        isolated: false,
      },
    ]);
  });

  it('is an origin, while the other origin is answered by the same nodes', () => {
    const fromNode = [to(1, 1, { origin: 'node' }), to(2, 2, { origin: 'node' }), to(3, 2, { origin: 'node' })];
    expect(after(fromNode, [to(1, 1), to(2, 2)])).toMatchObject([
      { origin: 'node', scope: 'origin', peers: ['node n1', 'node n2'], isolated: false },
    ]);
  });

  it('isolates the node when only local pods and hosts on its own subnet answer', () => {
    const api = to(9, 9, { remote: { peer: '192.0.2.0/24', link: 'eth0', onLink: true } });
    expect(after(CUT, [to(4, 0), api])).toMatchObject([{ isolated: true }]);
  });

  it('does not isolate the node with only two Services', () => {
    expect(after(CUT.slice(0, 2))).toMatchObject([{ isolated: false }]);
  });

  it('must last for the hold', () => {
    expect(after(CUT, [], { seconds: HOLD - 30 })).toEqual([]);
    expect(after(CUT, [], { seconds: HOLD })).toHaveLength(1);
  });

  it('ends with one answer, however long the old entries stay', () => {
    const watch = new PathWatch(HOLD);
    watch.round(CUT, [], 0);
    expect(watch.round(CUT, [], HOLD)).not.toEqual([]);
    expect(watch.round(CUT, [to(1, 1, { at: 150 })], 150)).toEqual([]);
    expect(watch.round(CUT, [], 180)).toEqual([]);
    expect(watch.round(CUT, [], 180 + HOLD)).toEqual([]);
  });

  it('does not inherit the time of Services that were silent before', () => {
    const watch = new PathWatch(HOLD);
    watch.round(CUT, [], 0);
    expect(watch.round([to(4, 1), to(5, 1)], [], HOLD)).toEqual([]);
  });
});

describe("the applications' own trouble", () => {
  it('includes several Services on a node that answers for another', () => {
    expect(after(CUT, [to(4, 1)])).toEqual([]);
  });

  it('includes one Service on several ports and nodes', () => {
    const flows = [to(1, 1), to(2, 2), to(3, 1)];
    expect(after(flows, [], { rules: rulesFor(flows, () => 'default/web') })).toEqual([]);
  });

  it('includes two Services in front of one pod', () => {
    expect(after([to(1, 1), to(2, 1, { backend: '10.244.1.1:9090' })])).toEqual([]);
  });

  it('includes backends that the rules no longer lead to', () => {
    expect(after(CUT, [], { rules: rulesFor([to(1, 2), to(2, 2), to(3, 2)]) })).toEqual([]);
  });
});

describe('beside a NetworkPolicy engine', () => {
  const policy = { policy: true };

  it('whole Services may be denied', () => {
    expect(after(CUT, [], policy)).toEqual([]);
    expect(after(CUT, [to(4, 2)], policy)).toEqual([]);
  });

  it('one client may be denied what another is allowed', () => {
    const allowed = [1, 2, 3].map((service) => to(service, 2, { source: '10.244.0.6' }));
    expect(after(CUT, allowed, policy)).toEqual([]);
  });

  it('the node may be denied all but its own pods', () => {
    const fromNode = (peer: number) => [1, 2].map((service) => to(service, peer, { origin: 'node' }));
    expect(after(fromNode(1), fromNode(0), policy)).toEqual([]);
  });

  it.each([0, 2])('a node is silent if the same Services answer the same client from node %i', (peer) => {
    expect(after(CUT, [to(1, peer), to(2, peer)], policy)).toMatchObject([{ peers: ['node n1'], flows: 4 }]);
  });
});

it('never takes a known flow for a new one, and seldom the reverse, even with ids that are addresses', () => {
  const seen = new SeenFlows();
  const ids = Array.from({ length: 200_000 }, (_, index) => 0x80000000 + index * 256);
  const [known, fresh] = [ids.slice(0, 100_000), ids.slice(100_000)];
  for (const id of known) seen.add(id);
  expect(known.every((id) => seen.has(id))).toBe(true);
  expect(fresh.filter((id) => seen.has(id)).length).toBeLessThan(15_000);
});
