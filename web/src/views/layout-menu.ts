import { html, type TemplateResult } from "lit";
import { live } from "lit/directives/live.js";
import { formatLayout } from "../../../wasm/src/configs.ts";
import type { Layout } from "../../../wasm/src/types.ts";
import { completeLayout, layoutChoices, memoryOrder } from "../text/layouts.ts";

/** A menu of a tensor's layouts. */
export function layoutMenu(
  label: string,
  dims: number[],
  layout: Layout,
  choose: (layout: Layout) => void,
): TemplateResult {
  const current = formatLayout(layout?.length ? completeLayout(layout, dims.length) : null);
  const choices = [null, ...layoutChoices(dims.length)];
  if (layout && !choices.some((choice) => formatLayout(choice) === current))
    choices.push(completeLayout(layout, dims.length));
  const onChange = ({ target }: Event): void => choose(choices[(target as HTMLSelectElement).selectedIndex] ?? null);
  return html`<select aria-label=${label} @change=${onChange}>
    ${choices.map(
      (choice) => html`<option .selected=${live(formatLayout(choice) === current)}>
        ${choice ? `${formatLayout(choice)} stored ${memoryOrder(choice, dims)}` : "auto: the compiler chooses"}
      </option>`,
    )}
  </select>`;
}
