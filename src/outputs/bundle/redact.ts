// Nothing that holds a credential is read for a bundle. This is for one that was written into a URL.

const USER_INFO = /:\/\/[^\s/"]{0,2000}@/g;
const SECRET_PARAMETER = /([?&][\w.-]{0,40}(?:token|pass|secret|key|auth|sig)[\w.-]{0,40}=)[^\s&"\\]+/gi;

export function redact(line: string): string {
  return line.includes('://') ? line.replace(USER_INFO, '://REDACTED@').replace(SECRET_PARAMETER, '$1REDACTED') : line;
}
