import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { RequestHandler } from 'express';
import { CHECKS } from '../../checks/all.ts';
import { runbookAddress } from '../../lib/runbook-address.ts';
import { errorCode } from '../../lib/text.ts';
import { ROUTES } from '../../model/routes.ts';

export interface Runbooks {
  /** Where the operator serves them. */
  readonly url?: string;
  /** The exporter's own copies. */
  readonly folder: string;
}

export function runbookLink({ url }: Runbooks, checkId: string): string {
  const name = CHECKS.find(({ id }) => id === checkId)?.alert.name ?? 'README';
  return runbookAddress(url ?? `.${ROUTES.runbooks}`, name);
}

/** Serves the Markdown as plain text, which every browser shows. */
export function runbookRoute({ folder }: Runbooks): RequestHandler<{ file: string }> {
  return async ({ params: { file } }, response, next) => {
    if (!/^[A-Za-z]{1,100}\.md$/.test(file)) return next();
    try {
      response.type('text/plain').end(await readFile(join(folder, file)));
    } catch (error) {
      next(errorCode(error) === 'ENOENT' ? undefined : error);
    }
  };
}
