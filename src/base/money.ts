/** Money is counted in whole billionths of a dollar, so that sums are exact. */
const NANOUSD_PER_USD = 1_000_000_000;

export function toNanousd(usd: number): number {
  return Math.round(usd * NANOUSD_PER_USD);
}

export function toUsd(nanousd: number): number {
  return nanousd / NANOUSD_PER_USD;
}

/** To what a budget would count, which also keeps float noise out of reports. */
export function roundCost(usd: number): number {
  return toUsd(toNanousd(usd));
}
