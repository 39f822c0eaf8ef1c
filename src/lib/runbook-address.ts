/** `{name}` stands for the alert's name. An address without it is a folder of `NAME.md` files. */
export function runbookAddress(template: string, name: string): string {
  return template.includes('{name}')
    ? template.replaceAll('{name}', name)
    : `${template.replace(/\/+$/, '')}/${name}.md`;
}
