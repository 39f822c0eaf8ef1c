import { FAMILIES, type Family } from '../../lib/ip.ts';
import { type FamilyEvidence, hasAddress, isFamilyInUse, primaryFamily } from '../../proxy/families.ts';

/** The families that are known to be in use. Another may idle or fail, and it does not matter. */
export function familiesInUse(evidence: FamilyEvidence): Family[] {
  return FAMILIES.filter((family) => isFamilyInUse(evidence, family));
}

/** A single-stack node of a dual-stack cluster gets the other family's rules, but none of its traffic. */
export function familiesWithTraffic(evidence: FamilyEvidence): Family[] {
  return familiesInUse(evidence).filter((family) => family === primaryFamily(evidence) || hasAddress(evidence, family));
}
