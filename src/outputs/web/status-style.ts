export const STYLE = `
:root { color-scheme: light dark; --text: #1c2330; --dim: #5b6576; --page: #f5f6f8; --card: #fff; --line: #dde1e7;
  --critical: #c22525; --warning: #a35c00; --info: #1f62c4; --unknown: #6d4bbf; --ok: #1a7a42; --skipped: var(--dim) }
@media (prefers-color-scheme: dark) { :root { --text: #e4e8ee; --dim: #9aa4b2; --page: #13161b; --card: #1b1f26;
  --line: #2f3540; --critical: #ff7b72; --warning: #e8ad4c; --info: #79b1ff; --unknown: #bda3ff; --ok: #5cc983 } }
body { margin: 0 auto; max-width: 58rem; padding: 2rem 1rem; font: 15px/1.5 system-ui, sans-serif;
  color: var(--text); background: var(--page); overflow-wrap: anywhere }
h1 { margin: 0; font-size: 1.6rem } h2 { margin: 0; font: 600 1rem ui-monospace, monospace }
p, ul { margin: .4rem 0 0 } ul { padding-left: 1.2rem } a { color: var(--info) }
.dim, ul, footer { color: var(--dim) } footer { margin-top: 1.5rem }
.headline { margin: .8rem 0 1.2rem } .headline strong { font-size: 1.2rem; font-weight: 600; color: var(--tone) }
section, table { margin-bottom: .8rem; background: var(--card); border: 1px solid var(--line); border-radius: 6px }
section { padding: .8rem 1rem; border-left: 4px solid var(--tone) }
section section { margin: .8rem 0 0; background: var(--page) }
h3 { margin: 0; font: 600 .9rem ui-monospace, monospace }
.tag { color: var(--tone); font: 600 .75rem system-ui, sans-serif; text-transform: uppercase; letter-spacing: .04em }
caption { padding: .8rem 0 .4rem; text-align: left; font-weight: 600 } time { white-space: nowrap }
meter { width: 10rem }
h2 .tag, h3 .tag { margin-right: .6rem } table { width: 100%; border-spacing: 0 }
td, th { padding: .4rem .8rem; text-align: left; vertical-align: baseline } tr + tr > * { border-top: 1px solid var(--line) }
th { font: .9rem ui-monospace, monospace } th, td.tag { overflow-wrap: normal }
@media (max-width: 40rem) { tr { display: block; padding: .4rem .8rem } tr + tr { border-top: 1px solid var(--line) }
  tr > *, tr + tr > * { display: inline-block; padding: 0 .5rem 0 0; border: 0 } }
.critical, .failing { --tone: var(--critical) } .warning { --tone: var(--warning) } .info { --tone: var(--info) }
.unknown { --tone: var(--unknown) } .ok, .resolved { --tone: var(--ok) } .skipped { --tone: var(--skipped) }`;
