// Runs the readers in the namespace that it is started in, and prints what they found as JSON.
import { execSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { programmedReader } from '../../../src/sources/programmed/reader.ts';
import { FAMILIES, type Family } from '../../../src/lib/ip.ts';
import { dumpIpvs } from '../../../src/io/kernel/ipvs-netlink.ts';
import { ipvsReader } from '../../../src/collectors/ipvs.ts';
import { collect, netlink } from '../../../src/io/kernel/netlink/socket.ts';
import { NETFILTER_HEADER_BYTES } from '../../../src/io/kernel/netlink/requests.ts';
import { legacyTables, readEntries } from '../../../src/io/kernel/rules/legacy.ts';
import { GET, nftRequest, type Transport } from '../../../src/io/kernel/rules/nftables.ts';
import { decodeRoute, ROUTES } from '../../../src/io/kernel/routes.ts';
import { ipsetAt } from '../../../src/io/kernel/trace/ipset-test.ts';
import { hasSubsystem } from '../../../src/io/kernel/subsystems.ts';
import { Attribute, attribute } from '../../../src/lib/netlink-attributes.ts';
import { rulesReader } from '../../../src/collectors/rules.ts';
import { dumpFlows, flowsRequest } from '../../../src/io/kernel/flows.ts';
import type { Flow } from '../../../src/model/flow.ts';
import { gapFromError } from '../../../src/model/reading.ts';
import { signal } from '../../support/rules/context.ts';
import { capturedNode, describeAll } from '../../support/rules/expected.ts';
import { type Recording, recordingKey } from '../../support/rules/recording.ts';
import type { RulesetDump } from '../../support/rules/ruleset-dump.ts';

const [command, mode = ''] = process.argv.slice(2);
const paths = { procfs: '/proc', sysfs: '/sys' };
const context = capturedNode(mode);

async function read() {
  const { sets } = await rulesReader(paths).read(context);
  const listing = await programmedReader(mode, paths)!.list(FAMILIES, context);
  return { sets, frontends: await describeAll(listing) };
}

async function flows() {
  const found: Flow[] = [];
  const { complete } = await dumpFlows(
    paths,
    { families: FAMILIES, protocol: 'UDP' },
    signal,
    (flow) => void found.push(flow),
  );
  const answers = await Promise.all(
    FAMILIES.map((family) => collect(flowsRequest(family, { protocol: 'UDP' }), signal, () => 1)),
  );
  return { complete, found, sentByKernel: answers.flat().length };
}

async function record() {
  const recording: Recording = {};
  const transport: Transport = (request, signal, onMessage) => {
    const answers: string[] = [];
    return netlink(request, signal, (payload) => {
      answers.push(payload.buffer.toString('base64', payload.start, payload.end));
      recording[recordingKey(request)] = answers;
      return onMessage(payload);
    });
  };
  if (mode === 'ipvs') await dumpIpvs(signal, () => {}, transport);
  else for (const family of FAMILIES) await transport(flowsRequest(family, {}), signal, () => {});
  return recording;
}

async function dump(): Promise<RulesetDump> {
  const found: RulesetDump = { legacy: [], nft: {} };
  for (const family of FAMILIES) {
    for (const name of legacyTables(paths, family)) {
      const { entries, shape } = await readEntries(family, name);
      found.legacy.push({ family, name, hooks: shape.hooks, entries: entries.toString('base64') });
    }
  }
  if (!(await hasSubsystem(paths, 'nftables'))) return found;

  const ask = async (get: number, family?: Family, ...attributes: Buffer[]) => {
    const request = nftRequest(get, 'dumping nftables', get !== GET.generation, family, ...attributes);
    const answers = await collect(request, signal, ({ buffer, start, end }) => buffer.toString('base64', start, end));
    (found.nft[get] ??= []).push(...answers);
    return answers;
  };
  for (const get of [GET.generation, GET.table, GET.chain, GET.rule]) await ask(get);
  for (const family of FAMILIES) {
    for (const answer of await ask(GET.set, family)) {
      const set = new Attribute(Buffer.from(answer, 'base64')).after(NETFILTER_HEADER_BYTES);
      await ask(GET.elements, family, ...[1, 2].map((name) => attribute(name, set.need(name).text())));
    }
  }
  return found;
}

/** Surveys, runs a shell command, and surveys again with the same source until that shows. */
async function change() {
  const source = rulesReader(paths);
  const survey = async () => (await source.read(context)).sets;
  await survey();
  const before = await survey();
  execSync(process.env.CHANGE!);
  for (const deadline = performance.now() + 20_000; performance.now() < deadline; await sleep(200)) {
    const after = await survey();
    if (!isDeepStrictEqual(after, before)) return { before, after };
  }
  return { before, after: before };
}

const ipvsTotals = async () => ipvsReader(paths).read(context);

/** Makes the nfacct counters that kube-proxy's rules name since 1.31, as kube-proxy does. */
async function addCounters() {
  for (const name of ['ct_state_invalid_dropped_pkts', 'localhost_nps_accepted_pkts']) {
    const payload = Buffer.concat([Buffer.alloc(NETFILTER_HEADER_BYTES), attribute(1, name)]);
    const request = { protocol: 12, type: 7 << 8, dump: false, acknowledged: true, payload, what: `adding ${name}` };
    await netlink(request, signal, () => {});
  }
  return {};
}

/** Lists the routes, runs a shell command, and lists them again until that shows. */
async function lostRoutes() {
  const list = () => ROUTES.collect(signal, decodeRoute);
  const names = async () => (await list()).map(({ network, prefixLength }) => `${network}/${prefixLength}`);
  const before = await names();
  execSync(process.env.CHANGE!);
  for (const deadline = performance.now() + 15_000; performance.now() < deadline; await sleep(200)) {
    const after = await names();
    if (after.length < before.length) return { lost: before.filter((each) => !after.includes(each)), after };
  }
  return { lost: [], after: before };
}

const firstIpset = () => ipsetAt(0, signal);

const commands = { read, firstIpset, ipvsTotals, change, lostRoutes, flows, record, dump, addCounters };
export type Commands = typeof commands;

const result = await commands[command as keyof Commands]().catch((error) => ({ gap: gapFromError(error) }));
console.log(JSON.stringify(result, undefined, 1));
