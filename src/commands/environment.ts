import { nearest } from '../lib/nearest.ts';
import { environmentName } from '../model/settings.ts';
import { FLAGS } from './flags.ts';

const PREFIX = environmentName('');
const SERVICE_LINK = /_(SERVICE_HOST|SERVICE_PORT(_\w+)?|PORT(_\d+_(TCP|UDP|SCTP)(_(PROTO|PORT|ADDR))?)?)$/;

/** kubelet sets these for each Service in the pod's namespace, and one may be called kube-proxy-exporter. */
function isServiceLink(name: string, environment: NodeJS.ProcessEnv): boolean {
  return SERVICE_LINK.test(name) && `${name.replace(SERVICE_LINK, '')}_SERVICE_HOST` in environment;
}

/** A warning for each variable that looks like a setting and is none. Values are left out: one may be a secret. */
export function unknownVariableWarnings(environment: NodeJS.ProcessEnv): string[] {
  const known = Object.keys(FLAGS).map((flag) => environmentName(flag).slice(PREFIX.length));
  return Object.keys(environment).flatMap((name) => {
    const setting = name.slice(PREFIX.length);
    if (!name.startsWith(PREFIX) || known.includes(setting) || isServiceLink(name, environment)) return [];
    const [meant] = nearest(setting, known, 1);
    const advice = meant ? `Did you mean ${PREFIX}${meant}?` : 'See --help for the settings.';
    return `The environment variable ${name} is not a setting, and is ignored. ${advice}`;
  });
}
