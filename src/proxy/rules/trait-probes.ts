// Answers a frontend's traits by sending probes through kube-proxy's rules, in iptables and nftables modes.
import { splitHostPort } from '../../lib/ip.ts';
import { packBackends } from '../../model/frontend.ts';
import type { Trait } from '../../model/trait.ts';
import { undecidedOn } from '../../netfilter/trace/branch.ts';
import { type Arrival, backendOf, isTranslated, type Probe, type Prober } from './probe.ts';

/** Each takes a trace past the affinity rules of every other. */
const MOST_AFFINITIES = 200;

/** The connections that were followed to find a frontend's backends. Most traits need no others. */
export interface Followed {
  readonly probe: Probe;
  readonly outside: Arrival;
  /** The same as `outside` where no rule tells the two apart on the way to the backends. */
  readonly node: Arrival;
}

const reached = ({ branches }: Arrival): Arrival['branches'] => branches.filter(isTranslated);
const backendsOf = (arrival: Arrival): string => packBackends(reached(arrival).map(backendOf));
const isDecided = ({ branches }: Arrival): boolean => branches.every((branch) => undecidedOn(branch).length === 0);

/** `wanted`, unless the connection to some backend is treated otherwise. */
async function masquerades(prober: Prober, arrival: Arrival, wanted: boolean): Promise<boolean | undefined> {
  const branches = reached(arrival);
  for (const branch of branches) {
    const found = await prober.masquerades(arrival.run, branch);
    if (found !== wanted) return undecidedOn(branch).length === 0 ? found : undefined;
  }
  return branches.length > 0 ? wanted : undefined;
}

/** `wanted`, unless some backend keeps a client that comes back for another time, or not at all. */
async function affinitySeconds(prober: Prober, followed: Followed, wanted: number): Promise<number | undefined> {
  const from = followed.outside.branches.some(isTranslated) ? 'outside' : 'node';
  const branches = reached(followed[from]);
  for (const branch of branches.slice(0, MOST_AFFINITIES)) {
    const { listedIn } = branch.packet;
    let seconds: number | undefined = 0;
    if (listedIn !== undefined) {
      const again = await prober.send({ ...followed.probe, from, listedIn });
      if (!isDecided(again)) return undefined;
      if (backendsOf(again) === backendOf(branch)) seconds = again.run.affinitySeconds ?? 0;
    }
    if (seconds !== wanted) return undecidedOn(branch).length === 0 ? seconds : undefined;
  }
  return branches.length > 1 ? wanted : undefined;
}

async function probeTrait(prober: Prober, followed: Followed, trait: Trait): Promise<Trait['value'] | undefined> {
  const { probe, outside, node } = followed;
  const send = (from: Probe['from'], client: string | undefined): Promise<Arrival> =>
    prober.send({ ...probe, from, client });
  switch (trait.kind) {
    case 'wrong_affinity':
      return affinitySeconds(prober, followed, trait.value);
    case 'wrong_masquerade': {
      if (trait.client === 'outside') return masquerades(prober, outside, trait.value);
      const arrival = await (trait.client === 'node' ? send('node', probe.client) : send('pod', trait.client));
      return masquerades(prober, arrival, trait.value);
    }
    case 'missing_hairpin': {
      const { run, branches } = await send('pod', splitHostPort(trait.client)?.host);
      const back = branches.filter((branch) => isTranslated(branch) && backendOf(branch) === trait.client);
      return masquerades(prober, { run, branches: back }, true);
    }
    case 'missing_pod_bypass': {
      const [arrival, ofNode] = [await send('pod', trait.client), backendsOf(node)];
      return ofNode !== '' && isDecided(arrival) ? backendsOf(arrival) === ofNode : undefined;
    }
    case 'load_balancer_open':
    case 'allowed_source_blocked': {
      // Where no allowed client gets through, the lack of backends says it all.
      if (trait.value && !outside.branches.some(isTranslated)) return undefined;
      const arrival = await send('outside', trait.client);
      return isDecided(arrival) ? arrival.branches.some(isTranslated) : undefined;
    }
  }
}

/** The kernel's answers. One that cannot be decided is left out. */
export async function probeTraits(prober: Prober, followed: Followed, traits: readonly Trait[]): Promise<Trait[]> {
  const found: Trait[] = [];
  for (const trait of traits) {
    const value = await probeTrait(prober, followed, trait);
    if (value !== undefined) found.push(value === trait.value ? trait : ({ ...trait, value } as Trait));
  }
  return found;
}
