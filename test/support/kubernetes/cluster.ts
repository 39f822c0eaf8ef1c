// A cache filled by hand, and the profile to judge it on.
import { featuresOf } from '../../../src/proxy/versions.ts';
import { Desired } from '../../../src/proxy/desired.ts';
import type { NodeProfile } from '../../../src/proxy/node-profile.ts';
import { keyOf, serviceRecord, sliceRecord } from '../../../src/io/kubernetes/records.ts';
import { ClusterCache } from '../../../src/model/cluster-cache.ts';
import type { KubeObject } from '../../lab/harness/api-client.ts';
import * as objects from '../../lab/harness/objects.ts';
import { contextOf } from '../rules/context.ts';

export const NODE = 'n1';

export function service(name: string, clusterIP: string, options: objects.ServiceOptions = {}): KubeObject {
  return objects.service(name, { ...options, spec: { clusterIP, clusterIPs: [clusterIP], ...options.spec } });
}

export function put(cache: ClusterCache, object: KubeObject): void {
  if (object.kind === 'Service') cache.setService(keyOf(object), serviceRecord(object));
  else cache.setSlice(keyOf(object), sliceRecord(object as never, NODE));
}

export interface ProfileOptions extends Partial<NodeProfile> {
  version?: string;
  featureGates?: Record<string, boolean>;
}

export function profileOf({ version = 'v1.34.3', featureGates = {}, ...profile }: ProfileOptions = {}): NodeProfile {
  const features = featuresOf({ ...contextOf('iptables', { featureGates }).history.lastKnown!, version });
  const families = ['IPv4', 'IPv6'] as const;
  return { mode: 'iptables', features, zone: 'a', families, nodePortFamilies: families, podRanges: [], ...profile };
}

export function desiredOf(all: KubeObject[], profile?: ProfileOptions): Desired {
  const desired = new Desired(new ClusterCache(), profileOf(profile));
  desired.cache.listeners.add((name, before) => desired.update(name, before));
  for (const object of all) put(desired.cache, object);
  return desired;
}
