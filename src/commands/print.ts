import type { Settings } from './flags.ts';

/** Writes a command's result as --output asks. */
export async function print<Result>(
  settings: Settings,
  result: Result,
  format: (result: Result, colour: boolean) => string,
): Promise<void> {
  const colour = process.stdout.isTTY && !process.env.NO_COLOR;
  const text = settings.output === 'json' ? `${JSON.stringify(result, undefined, 2)}\n` : format(result, colour);
  await new Promise((written) => process.stdout.write(text, written));
}
