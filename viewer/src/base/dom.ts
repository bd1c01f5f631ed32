// Builds elements. Strings always become text, never markup.

export type Child = Node | string | false | null | undefined;

type Tag = keyof HTMLElementTagNameMap;
type Properties<T extends Tag> = Partial<Omit<HTMLElementTagNameMap[T], "style" | "dataset">> & {
  style?: Partial<CSSStyleDeclaration>;
  dataset?: Record<string, string>;
};

function present(children: Child[]): (Node | string)[] {
  return children.filter((child): child is Node | string => !!child);
}

export function element<T extends Tag>(
  tag: T,
  properties: Properties<T> = {},
  ...children: Child[]
): HTMLElementTagNameMap[T] {
  const { style, dataset, ...plain } = properties;
  const made = Object.assign(document.createElement(tag), plain);
  Object.assign(made.style, style);
  Object.assign(made.dataset, dataset);
  made.append(...present(children));
  return made;
}

export function fill(parent: Element, ...children: Child[]): void {
  parent.replaceChildren(...present(children));
}

/** What stands in for a panel's content: what is missing, and what to do about it. */
export function notice(kind: "empty" | "error", headline: string, advice = ""): HTMLElement {
  return element(
    "div",
    { className: `notice ${kind}` },
    element("strong", {}, headline),
    advice && element("p", {}, advice),
  );
}
