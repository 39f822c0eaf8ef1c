// Runs the readers in the namespace that it is started in, and prints what they found as JSON.
import { execSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { listIptables } from '../../../src/collectors/audit/programmed/iptables.ts';
import { listNftables } from '../../../src/collectors/audit/programmed/nftables.ts';
import { programmedReader } from '../../../src/collectors/audit/programmed/reader.ts';
import { FAMILIES } from '../../../src/lib/ip.ts';
import { dumpIpvs } from '../../../src/io/kernel/ipvs-netlink.ts';
import { ipvsReader } from '../../../src/collectors/ipvs.ts';
import { collect, netlink } from '../../../src/io/kernel/netlink/socket.ts';
import { nftTables, type Transport } from '../../../src/io/kernel/rules/nft-table.ts';
import { surveyNftables } from '../../../src/io/kernel/rules/nftables-survey.ts';
import { rulesReader } from '../../../src/io/kernel/rules/source.ts';
import { dumpUdpFlows, type UdpFlow, udpFlowsRequest } from '../../../src/io/kernel/udp-flows.ts';
import { gapFromError } from '../../../src/model/reading.ts';
import { contextOf, signal } from '../../unit/rules/context.ts';
import { describeAll } from '../../unit/rules/expected.ts';
import { type Recording, recordingKey } from '../../unit/rules/recording.ts';

const [command, mode = ''] = process.argv.slice(2);
const paths = { procfs: '/proc', sysfs: '/sys' };
// The captured nftables rulesets serve NodePorts on this address.
const uplinks = [{ name: 'eth0', addresses: [{ address: '2001:db8::9', prefixLength: 64 }] }];
const context = contextOf(mode, { nodePortAddresses: mode === 'nftables' ? ['2001:db8::9/128'] : [] }, { uplinks });

async function read() {
  const { sets } = await rulesReader(paths).read(context);
  const listing = await programmedReader(mode, paths)!.list(FAMILIES, context);
  return { sets, frontends: await describeAll(listing), unrecognised: listing.unrecognised };
}

async function flows() {
  const found: UdpFlow[] = [];
  const { complete } = await dumpUdpFlows(paths, signal, (flow) => void found.push(flow));
  const answers = await Promise.all(FAMILIES.map((family) => collect(udpFlowsRequest(family, true), signal, () => 1)));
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
  if (mode === 'ipvs') {
    await dumpIpvs(signal, () => {}, transport);
    return recording;
  }
  if (mode === 'flows') {
    for (const family of FAMILIES) await transport(udpFlowsRequest(family, false), signal, () => {});
    return recording;
  }
  const tables = await nftTables(signal, transport);
  for (const table of mode === 'nftables' ? tables : []) await surveyNftables(table, signal);
  const listings = await (mode === 'nftables'
    ? listNftables(tables, FAMILIES, context)
    : listIptables(paths, tables, FAMILIES, signal));
  for (const listing of listings.values()) await describeAll(listing);
  return recording;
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

const commands = { read, ipvsTotals, change, flows, record };
export type Commands = typeof commands;

const result = await commands[command as keyof Commands]().catch((error) => ({ gap: gapFromError(error) }));
console.log(JSON.stringify(result, undefined, 1));
