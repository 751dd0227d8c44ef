// What a node shows, and so how wide it is.
import type { GraphNode } from "../../../wasm/src/types.ts";
import { shorten } from "../text/format.ts";

export const nameLabel = (node: GraphNode): string => shorten(node.id, 28);
export const showsShare = (node: GraphNode): boolean => node.opcode !== "parameter";
export const shapeLabel = (node: GraphNode): string => shorten(node.shape.replace(/\{[^{}]*\}/g, ""), 26);

/** Wide enough for its labels in a usual font, with room for its share of the cost. */
export function widthOf(node: GraphNode): number {
  const share = showsShare(node) ? 38 : 0;
  return (
    20 + Math.max(76, (node.configurable ? 7.8 : 7) * nameLabel(node).length, 6.4 * shapeLabel(node).length + share)
  );
}
