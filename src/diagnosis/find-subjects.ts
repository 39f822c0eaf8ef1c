// Finds the frontends that a question is about: in the API server's Services if they are at hand, or else in the rules.
import type { ClusterCache } from '../model/cluster-cache.ts';
import { FAMILIES, joinHostPort, familyIn } from '../lib/ip.ts';
import { PROTOCOLS } from '../lib/protocol.ts';
import { BadQuestion } from '../model/explanation.ts';
import { frontendKey, type FrontendKey } from '../model/frontend.ts';
import { addressBytes } from '../netfilter/bytes.ts';
import type { AddressTarget, Question, ServiceTarget } from './question.ts';
import { noSuchService, onPort, preferTcp, type Subject, subjectsAtAddress, subjectsOfService } from './subject.ts';
import type { FamilyListing } from '../sources/programmed/listing.ts';
import type { NodeTracer } from './node-tracer.ts';

/** One question traces no more than this. Those beyond it are given without their endpoints. */
export const MOST_FRONTENDS = 24;

async function subjectAt(
  tracer: NodeTracer,
  listing: FamilyListing,
  key: FrontendKey,
  nodeAddress?: string,
): Promise<Subject> {
  return tracer.subject(tracer.frontend(listing, key, nodeAddress), (await tracer.resolve(listing, key)).backends);
}

async function serviceInRules(tracer: NodeTracer, target: ServiceTarget): Promise<Subject[] | undefined> {
  const places = new Map<Subject, [FamilyListing, FrontendKey]>();
  const names = new Set<string>();
  for (const family of FAMILIES) {
    for (const listing of await tracer.listings(family)) {
      for (const key of listing.frontends.keys()) {
        const { service } = listing.describe(key);
        if (service) names.add(service);
        if (service === target.service)
          places.set({ frontend: tracer.frontend(listing, key), endpoints: [] }, [listing, key]);
        await tracer.kernel.pause();
      }
    }
  }
  if (places.size > 0) {
    const subjects = onPort(
      [...places.keys()].filter(({ frontend }) => frontend.address),
      target,
    );
    for (const [index, subject] of subjects.slice(0, MOST_FRONTENDS).entries()) {
      const place = places.get(subject);
      if (place) subjects[index] = await subjectAt(tracer, ...place);
    }
    return subjects;
  }
  if (await tracer.hasLostEveryService()) return undefined;
  if (names.size > 0) throw noSuchService(target, names, "in this node's rules");
  throw new BadQuestion(
    'not_found',
    "this node's rules name no Service, and there is no API access. Give ADDRESS:PORT, or --kubeconfig.",
  );
}

async function addressInRules(
  tracer: NodeTracer,
  { address, port, protocol: asked }: AddressTarget,
  onNode: boolean,
): Promise<Subject[]> {
  const family = familyIn(address);
  const subjects: Subject[] = [];
  for (const listing of await tracer.listings(family)) {
    for (const protocol of asked ? [asked] : PROTOCOLS) {
      const keys = [address, ...(onNode ? [undefined] : [])].map((each) =>
        frontendKey({ family, protocol, address: each, port }),
      );
      const key = keys.find((each) => listing.frontends.has(each));
      if (key) subjects.push(await subjectAt(tracer, listing, key, address));
    }
  }
  return preferTcp(subjects);
}

/** A pod's address is its own backend. Any other has none, since it may be a Service that lost its rule. */
async function plainAddress(tracer: NodeTracer, { address, port, protocol = 'TCP' }: AddressTarget): Promise<Subject> {
  const origins = await tracer.origins(familyIn(address));
  const local = origins.localPods.isLocal(address);
  const isPod = local || origins.inPodRange(addressBytes(address));
  return {
    frontend: { protocol, address, port },
    endpoints: isPod ? [{ address: joinHostPort(address, port), state: 'programmed', local }] : [],
  };
}

/** Undefined if a Service's name cannot be looked up because the node has lost them all. */
export async function findSubjects(
  tracer: NodeTracer,
  { target }: Question,
  cluster: ClusterCache | undefined,
): Promise<Subject[] | undefined> {
  if ('service' in target)
    return cluster ? subjectsOfService(cluster, target, tracer.nodeAddresses) : serviceInRules(tracer, target);
  const onNode = tracer.kernel.linksHolding(addressBytes(target.address)).some(({ running }) => running);
  const known = cluster ? subjectsAtAddress(cluster, target, onNode) : [];
  const subjects = known.length > 0 ? known : await addressInRules(tracer, target, onNode);
  return subjects.length > 0 ? subjects : [await plainAddress(tracer, target)];
}
