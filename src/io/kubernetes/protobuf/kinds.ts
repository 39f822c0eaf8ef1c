// The fields that records.ts and the reflector read. Their numbers are those of the generated.proto files in
// k8s.io/api and k8s.io/apimachinery, which never change within an API version.
import type * as k8s from '@kubernetes/client-node';
import { SECOND } from '../../../lib/duration.ts';
import { bool, int32, int64, message, type MessageType, repeated, string, stringMap, type Type } from './types.ts';

export interface Kind<Item> {
  readonly name: string;
  readonly type: MessageType<Item>;
}

const strings = repeated(string);
const timestamp = message<{ seconds?: number }>({ seconds: [1, int64] });
const time: Type<Date> = {
  wireType: timestamp.wireType,
  read: (reader) => new Date((timestamp.read(reader).seconds ?? 0) * SECOND),
};

const identity = { name: [1, string], namespace: [3, string], resourceVersion: [6, string] } as const;
const labelled = message<k8s.V1ObjectMeta>({ ...identity, labels: [11, stringMap] });

const serviceMetadata = message<k8s.V1ObjectMeta>({
  ...identity,
  deletionTimestamp: [9, time],
  labels: [11, stringMap],
  annotations: [12, stringMap],
  finalizers: [14, strings],
});
const servicePort = message<k8s.V1ServicePort>({
  name: [1, string],
  protocol: [2, string],
  port: [3, int32],
  nodePort: [5, int32],
});
const clientIpConfig = message<k8s.V1ClientIPConfig>({ timeoutSeconds: [1, int32] });
const serviceSpec = message<k8s.V1ServiceSpec>({
  ports: [1, repeated(servicePort)],
  clusterIP: [3, string],
  type: [4, string],
  externalIPs: [5, strings],
  sessionAffinity: [7, string],
  loadBalancerSourceRanges: [9, strings],
  externalTrafficPolicy: [11, string],
  healthCheckNodePort: [12, int32],
  sessionAffinityConfig: [14, message<k8s.V1SessionAffinityConfig>({ clientIP: [1, clientIpConfig] })],
  clusterIPs: [18, strings],
  internalTrafficPolicy: [22, string],
});
const ingress = message<k8s.V1LoadBalancerIngress>({ ip: [1, string], ipMode: [3, string] });
const loadBalancer = message<k8s.V1LoadBalancerStatus>({ ingress: [1, repeated(ingress)] });

export const SERVICE: Kind<k8s.V1Service> = {
  name: 'Service',
  type: message<k8s.V1Service>({
    metadata: [1, serviceMetadata],
    spec: [2, serviceSpec],
    status: [3, message<k8s.V1ServiceStatus>({ loadBalancer: [1, loadBalancer] })],
  }),
};

const conditions = message<k8s.V1EndpointConditions>({ ready: [1, bool], serving: [2, bool], terminating: [3, bool] });
const names = repeated(message<{ name: string }>({ name: [1, string] }));
const endpoint = message<k8s.V1Endpoint>({
  addresses: [1, strings],
  conditions: [2, conditions],
  nodeName: [6, string],
  hints: [8, message<k8s.V1EndpointHints>({ forZones: [1, names], forNodes: [2, names] })],
});
const slicePort = message<k8s.DiscoveryV1EndpointPort>({ name: [1, string], protocol: [2, string], port: [3, int32] });

export const ENDPOINT_SLICE: Kind<k8s.V1EndpointSlice> = {
  name: 'EndpointSlice',
  type: message<k8s.V1EndpointSlice>({
    metadata: [1, labelled],
    endpoints: [2, repeated(endpoint)],
    ports: [3, repeated(slicePort)],
    addressType: [4, string],
  }),
};

const nodeAddress = message<k8s.V1NodeAddress>({ type: [1, string], address: [2, string] });

export const NODE: Kind<k8s.V1Node> = {
  name: 'Node',
  type: message<k8s.V1Node>({
    metadata: [1, labelled],
    spec: [2, message<k8s.V1NodeSpec>({ podCIDRs: [7, strings] })],
    status: [3, message<k8s.V1NodeStatus>({ addresses: [5, repeated(nodeAddress)] })],
  }),
};

export const STATUS: Kind<k8s.V1Status> = {
  name: 'Status',
  type: message<k8s.V1Status>({ message: [3, string], code: [6, int32] }),
};

export const listMetadata = message<k8s.V1ListMeta>({ resourceVersion: [2, string] });
