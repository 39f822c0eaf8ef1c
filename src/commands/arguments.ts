import { Command as Program, CommanderError, Option } from 'commander';
import { UsageError } from '../lib/usage-error.ts';
import { EXPORTER_VERSION } from '../lib/exporter-version.ts';
import { messageOf } from '../lib/text.ts';
import { boolean } from './flag-values.ts';
import { environmentName } from '../model/settings.ts';
import {
  CLUSTER_FLAGS,
  type Command,
  COMMANDS,
  type Flag,
  FLAGS,
  isFlagOf,
  NODE_FLAGS,
  type Settings,
} from './flags.ts';
import { helpFor, overview } from './help.ts';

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
function readCommandLine(argv: readonly string[]): { words: string[]; given: Map<string, string[]>; help: boolean } {
  const given = new Map<string, string[]>();
  const program = new Program('kube-proxy-exporter')
    .argument('[command]')
    .argument('[target]')
    .helpOption(false)
    .option('-h, --help')
    .version(`kube-proxy-exporter ${EXPORTER_VERSION}`, '--version')
    .configureOutput({ outputError: () => {} })
    .exitOverride();
  for (const [name, flag] of flagEntries) {
    program.addOption(new Option(`${flag.short ? `-${flag.short}, ` : ''}--${name}${flag.value ? ' <value>' : ''}`));
    program.on(`option:${name}`, (text: string = 'true') => {
      given.set(name, [...((flag.repeats && given.get(name)) || []), text]);
    });
    if (flag.value) continue;
    program.addOption(new Option(`--no-${name}`));
    program.on(`option:no-${name}`, () => given.set(name, ['false']));
  }
  // kubectl also takes -n=NAME, of which commander would keep the sign.
  const words = argv.flatMap((word) =>
    /^-\w=/.test(word) ? [word.slice(0, 2), word.slice(3)] : withoutSwitchValue(word),
  );
  program.parse(words, { from: 'user' });
  return { words: program.args, given, help: Boolean(program.opts().help) };
}

function commandNamed(word: string): Command {
  const command = COMMANDS.find((each) => each === word);
  if (!command) throw new UsageError(`unknown command '${word}': expected one of ${COMMANDS.join(', ')}`);
  return command;
}

function readSettings(command: Command, given: Map<string, string[]>, environment: NodeJS.ProcessEnv): Settings {
  const settings = flagEntries.map(([name, flag]) => {
    // A pod's environment and arguments are written for serve, so the other commands pass over its flags.
    const applies = isFlagOf(command, flag) || isFlagOf('serve', flag);
    if (given.has(name) && !applies) throw new UsageError(`--${name} is a flag of ${flag.commands?.join(' and ')}`);
    const texts = given.get(name) ?? [];
    // An empty --node or --context, left by an unset variable, must not stand for every node or another cluster.
    const needsValue = flag.default || name in CLUSTER_FLAGS;
    if (texts.some(Boolean)) {
      const values = texts.map((text) => parseValue(`--${name}`, text, (each) => flag.parse(each)));
      return [name, flag.repeats ? values.flat() : values[0]];
    }
    if (given.has(name) && needsValue) throw new UsageError(`--${name} needs a value`);
    const text = (applies && environment[environmentName(name)]) || flag.default;
    return [name, text && parseValue(environmentName(name), text, (each) => flag.parse(each))];
  });
  return Object.fromEntries(settings) as Settings;
}

/** Refuses flags that would otherwise be ignored, leaving the user with an answer about the wrong node. */
function refuseConflicts(settings: Settings, given: readonly string[]): void {
  const [one, other] = (['cluster', 'url', 'local'] as const).filter((name) => settings[name]);
  if (other) throw new UsageError(`--${one} and --${other} cannot be combined`);
  for (const name of given) {
    if (name in CLUSTER_FLAGS && name !== 'cluster' && !settings.cluster)
      throw new UsageError(`--${name} needs --cluster`);
    if (name.startsWith('url.') && !settings.url) throw new UsageError(`--${name} needs --url`);
    if (name in NODE_FLAGS && settings.cluster)
      throw new UsageError(`--${name} cannot be combined with --cluster, where each exporter uses its own flags`);
  }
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
  const [word, target = ''] = line.words;
  if (line.help || word === 'help') {
    const topic = word === 'help' ? target : word;
    process.stdout.write(topic && topic !== 'help' ? helpFor(commandNamed(topic)) : overview());
    return undefined;
  }
  const command = commandNamed(word ?? 'serve');
  if (command === 'explain' && !target)
    throw new UsageError('explain needs a target: NAMESPACE/NAME[:PORT] or ADDRESS:PORT');
  if (command !== 'explain' && command !== 'rules' && target)
    throw new UsageError(`too many arguments: ${command} takes only flags`);

  const settings = readSettings(command, line.given, environment);
  const given = [...line.given.keys()];
  refuseConflicts(settings, given);
  // A running exporter would not heed a flag about reading the node.
  const impliesLocal =
    (command === 'check' || command === 'explain') &&
    !settings.url &&
    !given.includes('local') &&
    given.some((name) => name in NODE_FLAGS || (name === 'kubeconfig' && !settings.cluster));
  return { command, target, settings: impliesLocal ? { ...settings, local: true } : settings };
}
