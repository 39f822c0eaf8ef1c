// kube-proxy's rules in unusual encodings, replaced on purpose, or broken behind intact hooks.
import type { Scenario } from './scenario.ts';

export const ruleLayoutScenarios: Scenario[] = [];
