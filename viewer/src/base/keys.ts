/** Whether a key goes to a field or to the browser, and so is no shortcut of the page. */
export function isForOthers(event: KeyboardEvent): boolean {
  const isField = event.target instanceof HTMLInputElement || event.target instanceof HTMLSelectElement;
  return isField || event.ctrlKey || event.metaKey || event.altKey;
}
