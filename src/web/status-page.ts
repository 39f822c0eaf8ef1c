import { describeProxy, groupByCause, overall } from '../checks/findings.ts';
import { type Finding, needsAttention, type Report } from '../model/finding.ts';
import { EXPORTER_VERSION } from '../lib/exporter-version.ts';

const STYLE = `
:root { color-scheme: light dark; --text: #1c2330; --dim: #5b6576; --page: #f5f6f8; --card: #fff; --line: #dde1e7;
  --critical: #c22525; --warning: #a35c00; --info: #1f62c4; --unknown: #6d4bbf; --ok: #1a7a42; --skipped: var(--dim) }
@media (prefers-color-scheme: dark) { :root { --text: #e4e8ee; --dim: #9aa4b2; --page: #13161b; --card: #1b1f26;
  --line: #2f3540; --critical: #ff7b72; --warning: #e8ad4c; --info: #79b1ff; --unknown: #bda3ff; --ok: #5cc983 } }
body { margin: 0 auto; max-width: 58rem; padding: 2rem 1rem; font: 15px/1.5 system-ui, sans-serif;
  color: var(--text); background: var(--page); overflow-wrap: anywhere }
h1 { margin: 0; font-size: 1.6rem } h2 { margin: 0; font: 600 1rem ui-monospace, monospace }
p, ul { margin: .4rem 0 0 } ul { padding-left: 1.2rem } a { color: var(--info) }
.dim, ul, footer { color: var(--dim) } footer { margin-top: 1.5rem }
.headline { margin: .8rem 0 1.2rem; font-size: 1.2rem; font-weight: 600; color: var(--tone) }
section, table { margin-bottom: .8rem; background: var(--card); border: 1px solid var(--line); border-radius: 6px }
section { padding: .8rem 1rem; border-left: 4px solid var(--tone) }
section section { margin: .8rem 0 0; background: var(--page) }
h3 { margin: 0; font: 600 .9rem ui-monospace, monospace }
.tag { color: var(--tone); font: 600 .75rem system-ui, sans-serif; text-transform: uppercase; letter-spacing: .04em }
h2 .tag, h3 .tag { margin-right: .6rem } table { width: 100%; border-spacing: 0 }
td, th { padding: .4rem .8rem; text-align: left; vertical-align: baseline } tr + tr > * { border-top: 1px solid var(--line) }
th { font: .9rem ui-monospace, monospace } th, td.tag { overflow-wrap: normal }
@media (max-width: 40rem) { tr { display: block; padding: .4rem .8rem } tr + tr { border-top: 1px solid var(--line) }
  tr > *, tr + tr > * { display: inline-block; padding: 0 .5rem 0 0; border: 0 } }
.critical, .failing { --tone: var(--critical) } .warning { --tone: var(--warning) } .info { --tone: var(--info) }
.unknown { --tone: var(--unknown) } .ok { --tone: var(--ok) } .skipped { --tone: var(--skipped) }`;

export const CONTENT_SECURITY_POLICY =
  "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'";

const escape = (text: string): string => text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);

function card(finding: Finding, effects: readonly Finding[], cause?: Finding): string {
  const { id, status, severity, summary, details, remedy } = finding;
  const heading = cause ? 'h3' : 'h2';
  const tone = status === 'failing' ? severity : status;
  return `<section class="${tone}" id="${id}">
<${heading}><span class="tag">${tone}</span> ${id}</${heading}>
${cause ? `<p class="dim">Caused by ${cause.id}.</p>` : ''}
<p>${escape(summary)}</p>
${details.length > 0 ? `<ul>${details.map((detail) => `<li>${escape(detail)}</li>`).join('')}</ul>` : ''}
${remedy ? `<p><strong>Fix:</strong> ${escape(remedy)}</p>` : ''}
${effects.map((effect) => card(effect, [], finding)).join('\n')}
</section>`;
}

function row({ id, status, summary, details }: Finding): string {
  return `<tr class="${status}" id="${id}"><td class="tag">${status}</td><th scope="row">${id}</th>
<td>${escape(summary)} <span class="dim">${escape(details.join(' '))}</span></td></tr>`;
}

/** Links are relative, so that they work through the API server's pod proxy too. */
export function renderStatusPage(report: Report, paths: readonly string[]): string {
  const { status, headline } = overall(report.checks);
  const groups = groupByCause(report.checks);
  const cards = groups.flatMap(({ finding, effects }) => (needsAttention(finding) ? card(finding, effects) : []));
  const rows = groups.flatMap(({ finding }) => (needsAttention(finding) ? [] : row(finding)));
  const links = paths.map((path) => `<a href=".${escape(path)}">${escape(path)}</a>`);
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>${escape(report.node)}: ${headline}</title>
<style>${STYLE}</style>
<h1>${escape(report.node)}</h1>
<div class="dim">${escape(describeProxy(report))}</div>
<p class="headline ${status}">${headline}</p>
${cards.join('\n')}
<table aria-label="Other checks">${rows.join('\n')}</table>
<footer>kube-proxy-exporter ${EXPORTER_VERSION} · ${links.join(' · ')}</footer>
</html>
`;
}
