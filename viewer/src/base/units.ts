// Times, counts and sizes, as the commands print them.

function scaled(value: number, units: readonly string[]): string {
  let unit = 0;
  for (; unit + 1 < units.length && Math.abs(value) >= 999.5; unit++) value /= 1000;
  const size = Math.abs(value);
  const decimals = unit === 0 || size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2;
  return `${value.toFixed(decimals)} ${units[unit] ?? ""}`;
}

export function showTime(ns: number): string {
  return scaled(ns, ["ns", "µs", "ms", "s"]);
}

export function showSize(bytes: number): string {
  return scaled(bytes, ["B", "kB", "MB", "GB", "TB"]);
}

/** A time since the start, as `--since` takes it. */
export function showMoment(ns: number): string {
  return `${(ns / 1e9).toFixed(6)}s`;
}

export function showCount(count: number): string {
  return count.toLocaleString("en-US");
}

export function showAmount(count: number, one: string, many = `${one}s`): string {
  return `${showCount(count)} ${count === 1 ? one : many}`;
}

export function showShare(part: number, whole: number): string {
  return `${(whole ? (100 * part) / whole : 0).toFixed(1)}%`;
}
