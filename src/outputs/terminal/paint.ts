import { styleText } from 'node:util';

const TONES = {
  red: ['critical', 'failing', 'blocked'],
  yellow: ['warning', 'depends'],
  blue: ['info'],
  magenta: ['unknown'],
  green: ['ok', 'resolved', 'delivered'],
  gray: ['skipped'],
};

/** Gives a text the colour of a status, severity or verdict, if colour is wanted. */
export function paint(colour: boolean, tone: string, text: string): string {
  const [name] = Object.entries(TONES).find(([, tones]) => tones.includes(tone)) ?? [];
  return colour && name ? styleText(name as keyof typeof TONES, text) : text;
}
