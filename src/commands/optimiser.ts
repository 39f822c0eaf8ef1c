// V8's optimising compilers take 7 MiB once they have run, and loading the modules is enough to start them.
import { setFlagsFromString } from 'node:v8';

/** A filter leaves alone which compilers this version of Node uses. `~` matches no function. */
export function setOptimising(allowed: boolean): void {
  const filter = allowed ? '*' : '~';
  setFlagsFromString(`--maglev-filter=${filter} --turbo-filter=${filter}`);
}
