/** The command line is at fault, and not what it asked about. */
export class UsageError extends Error {}
