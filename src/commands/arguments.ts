import { Command as Program, CommanderError, Option } from 'commander';
import { EXPORTER_VERSION } from '../lib/exporter-version.ts';
import { messageOf } from '../lib/text.ts';
import { boolean } from './flag-values.ts';
import { type Command, COMMANDS, environmentName, type Flag, FLAGS, type Settings } from './flags.ts';

export class UsageError extends Error {}

const DESCRIPTION = `Checks kube-proxy, the kernel and the API server against each other.

  serve    serves /metrics, a status page and /api/v1/findings (the default)
  check    reads this node once and explains it. Exits 0 if all is well, 1 if a
           check fails, 2 on bad usage, 3 if a check could not be decided
  explain  traces a connection to NAMESPACE/NAME[:PORT] or ADDRESS:PORT[/udp]
           through this node. Exits 0 if it is delivered, 1 if it is blocked,
           2 on bad usage, 3 if that depends or the node could not be read

A switch also takes a value, as in --collector.ipset=false.
Every flag can also come from the environment: --sync.stale-after is ${environmentName('sync.stale-after')}.`;

const flagEntries = Object.entries<Flag>(FLAGS);

function parseValue<Value>(source: string, text: string, parse: (text: string) => Value): Value {
  try {
    return parse(text);
  } catch (error) {
    throw new UsageError(`${source} cannot be '${text}'. ${messageOf(error)}`);
  }
}

/** Turns `--switch=false` into `--no-switch`. With an optional value, commander would take `check` for the value. */
function withoutSwitchValue(argument: string): string {
  const [, no = '', name, text = ''] = /^--(no-)?([^=]+)=(.*)$/s.exec(argument) ?? [];
  if (!flagEntries.some(([known, flag]) => known === name && !flag.value)) return argument;
  return parseValue(`--${no}${name}`, text, boolean) === !no ? `--${name}` : `--no-${name}`;
}

/** The texts given for each flag on the command line: only the last, unless the flag repeats. */
function readCommandLine(argv: readonly string[]): { words: string[]; given: Map<string, string[]> } {
  const given = new Map<string, string[]>();
  const program = new Program('kube-proxy-exporter')
    .description(DESCRIPTION)
    .usage('[serve|check|explain TARGET] [flags]')
    .argument('[command]')
    .argument('[target]')
    .version(`kube-proxy-exporter ${EXPORTER_VERSION}`, '--version')
    .configureOutput({ outputError: () => {} })
    .exitOverride();
  for (const [name, flag] of flagEntries) {
    const help = [
      flag.commands && `(${flag.commands.join(', ')})`,
      flag.help,
      flag.default && `Default: ${flag.default}.`,
    ]
      .filter(Boolean)
      .join(' ');
    program.addOption(new Option(flag.value ? `--${name} <${flag.value}>` : `--${name}`, help));
    program.on(`option:${name}`, (text: string = 'true') => {
      given.set(name, [...((flag.repeats && given.get(name)) || []), text]);
    });
    if (flag.value) continue;
    program.addOption(new Option(`--no-${name}`, 'Turn it off.'));
    program.on(`option:no-${name}`, () => given.set(name, ['false']));
  }
  program.parse(argv.map(withoutSwitchValue), { from: 'user' });
  return { words: program.args, given };
}

/** Undefined after --help or --version, which have printed their answer. */
export function parseArguments(
  argv: readonly string[],
  environment: NodeJS.ProcessEnv,
): { command: Command; target: string; settings: Settings } | undefined {
  let line;
  try {
    line = readCommandLine(argv);
  } catch (error) {
    if (error instanceof CommanderError && error.exitCode === 0) return undefined;
    throw new UsageError(
      messageOf(error)
        .replace(/^error: /, '')
        .replaceAll('\n', ' '),
    );
  }
  const { given } = line;
  const [word = 'serve', target = ''] = line.words;
  const command = COMMANDS.find((each) => each === word);
  if (!command) throw new UsageError(`unknown command '${word}': expected serve, check or explain`);
  if (command === 'explain' && !target)
    throw new UsageError('explain needs a target: NAMESPACE/NAME[:PORT] or ADDRESS:PORT');
  if (command !== 'explain' && command !== 'rules' && target) throw new UsageError(`too many arguments: ${command} takes only flags`);

  const settings = flagEntries.map(([name, flag]) => {
    // A pod's environment and arguments are written for serve, so the other commands pass over its flags.
    if (given.has(name) && flag.commands && !flag.commands.includes('serve') && !flag.commands.includes(command))
      throw new UsageError(`--${name} is a flag of ${flag.commands.join(' and ')}`);
    const texts = given.get(name) ?? [];
    if (texts.some(Boolean)) {
      const values = texts.map((text) => parseValue(`--${name}`, text, (each) => flag.parse(each)));
      return [name, flag.repeats ? values.flat() : values[0]];
    }
    if (given.has(name) && flag.default) throw new UsageError(`--${name} needs a value`);
    const text = environment[environmentName(name)] || flag.default;
    return [name, text && parseValue(environmentName(name), text, (each) => flag.parse(each))];
  });
  return { command, target, settings: Object.fromEntries(settings) as Settings };
}
