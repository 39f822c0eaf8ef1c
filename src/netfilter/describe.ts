// Rules in words, close to nftables' own syntax, whichever store they came from.
import { protocolFromNumber } from '../lib/protocol.ts';
import { addressText, type ByteRange, type Bytes, prefixLengthOf, readBe16, readLe, subnetOf, xor } from './bytes.ts';
import { CT_STATE } from './packet.ts';
import type { Match, Operand, Rule, Statement } from './rule.ts';

const ADDRESS_TYPES = ['unspec', 'unicast', 'local', 'broadcast', 'anycast', 'multicast', 'blackhole', 'unreachable'];
const STATES = Object.entries({ ...CT_STATE, related: 4 });

const hex = (bytes: Bytes): string =>
  `0x${bytes.length === 4 ? readLe(bytes).toString(16) : Buffer.from(bytes, 'latin1').toString('hex')}`;

function valueText(subject: string, bytes: Bytes): string {
  if (subject.startsWith('fib'))
    return subject.endsWith('type') ? (ADDRESS_TYPES[readLe(bytes)] ?? hex(bytes)) : String(readLe(bytes));
  if (subject.endsWith('addr') && (bytes.length === 4 || bytes.length === 16)) return addressText(bytes);
  if (subject.endsWith('port') && bytes.length === 2) return String(readBe16(bytes));
  if (/proto(col)?$/.test(subject)) return protocolFromNumber(readLe(bytes))?.toLowerCase() ?? String(readLe(bytes));
  return hex(bytes);
}

function rangeText(subject: string, { low, high }: ByteRange): string {
  if (/(name|dev)$/.test(subject)) {
    const [name = ''] = Buffer.from(low, 'latin1').toString().split('\0');
    return `"${name}${high.charCodeAt(Buffer.byteLength(name)) === 255 ? '*' : ''}"`;
  }
  if (low === high) return valueText(subject, low);
  const prefix = subject.endsWith('addr') ? prefixLengthOf(xor(xor(low, high), '\xff'.repeat(low.length))) : undefined;
  if (prefix !== undefined && subnetOf(low, prefix).low === low) return `${valueText(subject, low)}/${prefix}`;
  return `${valueText(subject, low)}-${valueText(subject, high)}`;
}

const keyText = (key: readonly Operand[]): string => key.map((part) => operandText(part)).join(' . ');
const setText = (name: string): string => (name.startsWith('__') ? '{ ... }' : `@${name}`);

function operandText(operand: Operand, subject = ''): string {
  switch (operand.kind) {
    case 'field':
      return operand.field;
    case 'constant':
      return valueText(subject, operand.bytes);
    case 'bitwise':
      return `${operandText(operand.of)} & ${hex(operand.mask)}${/^\0*$/.test(operand.xor) ? '' : ` ^ ${hex(operand.xor)}`}`;
    case 'xor':
      return `(${operandText(operand.of)}) ^ (${operandText(operand.other)})`;
    case 'shift':
      return `${operandText(operand.of)} ${operand.bits > 0 ? '<<' : '>>'} ${Math.abs(operand.bits)}`;
    case 'concat':
      return keyText(operand.parts);
    case 'mapped':
      return `${keyText(operand.key)} map ${setText(operand.set)}`;
    case 'fib':
      return `fib ${operand.of}${operand.on ? ` . ${operand.on}` : ''} ${operand.result}`;
    case 'unknown':
      return operand.name;
    default:
      return operandText(operand.of);
  }
}

function comparisonText(match: Match & { kind: 'range' }): string {
  const { of, negated } = match;
  if (of.kind === 'bitwise' && operandText(of.of) === 'ct state' && readLe(match.high) === 0) {
    const states = STATES.filter(([, bit]) => readLe(of.mask) & bit).map(([name]) => name);
    return `ct state ${negated ? '' : '!= '}${states.join()}`;
  }
  const subject = operandText(of);
  return `${subject} ${negated ? '!= ' : ''}${rangeText(subject, match)}`;
}

export function describeStatement(statement: Statement): string {
  switch (statement.kind) {
    case 'range':
      return comparisonText(statement);
    case 'any':
      return `${statement.negated ? 'not ' : ''}(${statement.of.map(describeStatement).join(' or ')})`;
    case 'member':
      return `${keyText(statement.key)} ${statement.negated ? '!= ' : ''}${setText(statement.set)}`;
    case 'vmap':
      return `${keyText(statement.key)} vmap ${setText(statement.set)}`;
    case 'ipset':
      return `${statement.sides.join()} ${statement.negated ? 'not ' : ''}in an ipset`;
    case 'chance':
      return 'by chance';
    case 'recent':
      return '-m recent';
    case 'remember':
      return `update ${statement.list}`;
    case 'draw':
      return `numgen mod ${statement.count}`;
    case 'set':
      return `${statement.field} set ${operandText(statement.value)}`;
    case 'jump':
    case 'goto':
      return `${statement.kind} ${statement.chain}`;
    case 'dnat':
    case 'snat':
    case 'redirect': {
      const { kind, address, port } = statement;
      const to = [address && operandText(address, 'addr'), port && `port ${operandText(port, 'port')}`];
      return [kind, 'to', ...to.filter(Boolean)].join(' ');
    }
    case 'queue':
      return 'a queue to user space (NFQUEUE)';
    case 'undecidable':
    case 'harmless':
    case 'opaque':
      return statement.name;
    default:
      return statement.kind;
  }
}

export function describeRule({ statements, comment }: Rule): string {
  return [...statements.map(describeStatement), ...(comment ? [`comment "${comment}"`] : [])].join(' ');
}
