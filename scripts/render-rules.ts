// npm run rules -- SETTINGS.yaml [OUTPUT.yaml]: `kube-proxy-exporter rules`, for a checkout that has not been built.
import { rules } from '../src/commands/rules.ts';
import { messageOf, printable } from '../src/lib/text.ts';

const USAGE = 'Usage: npm run --silent rules -- SETTINGS.yaml [OUTPUT.yaml]\ndocs/routing.md lists the settings.';

const args = process.argv.slice(2);
const [input, file] = args;
if (args.includes('--help') || args.includes('-h')) {
  console.log(USAGE);
} else if (input === undefined || args.length > 2 || args.some((arg) => arg.startsWith('-'))) {
  console.error(USAGE);
  process.exitCode = 2;
} else {
  // npm runs scripts from the project's root.
  process.chdir(process.env.INIT_CWD ?? '.');
  process.exitCode = await rules({ file }, input).catch((error: unknown) => {
    console.error(printable(messageOf(error)));
    return 2;
  });
}
