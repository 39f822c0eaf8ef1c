/** Two shell scripts for the node. `undo` also works when `apply` stopped half way. */
export interface Change {
  apply: string;
  undo: string;
}

export const feed = (command: string, lines: string[]): string => `${command} <<'END'\n${lines.join('\n')}\nEND`;
