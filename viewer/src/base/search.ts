/** Whether a name holds the search text, in any case. Nothing matches an empty search. */
export function matches(name: string, search: string): boolean {
  return !!search && name.toLowerCase().includes(search.toLowerCase());
}
