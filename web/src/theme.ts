import { css } from "lit";

/** Set once, on <hlo-rank>: each private name takes its public variable, or follows the page's `color-scheme`. */
export const tokens = css`
  :host {
    --_surface: var(--hlo-rank-background, light-dark(#ffffff, #191c25));
    --_text: var(--hlo-rank-text, light-dark(#1b1f2a, #e6e8ef));
    --_muted: var(--hlo-rank-muted, light-dark(#565e70, #a8afc0));
    --_border: var(--hlo-rank-border, light-dark(#dde0e8, #323746));
    --_accent: var(--hlo-rank-accent, light-dark(#3b55d9, #93a6ff));
    --_heat: var(--hlo-rank-heat, light-dark(#ffa24a, #9c4a0c));
    --_good: var(--hlo-rank-good, light-dark(#0d6e4a, #5fd3a2));
    --_bad: var(--hlo-rank-bad, light-dark(#b4233c, #ff93a2));
    --_radius: var(--hlo-rank-radius, 10px);
    --_height: var(--hlo-rank-height, 520px);
    --_font: var(--hlo-rank-font, -apple-system, BlinkMacSystemFont, "Segoe UI", Roboto, Inter, "Noto Sans",
      "Liberation Sans", sans-serif);
    --_mono: var(--hlo-rank-mono, ui-monospace, SFMono-Regular, Menlo, Consolas, "Liberation Mono", monospace);
    --_on-accent: light-dark(#ffffff, #191c25);
    /* For what lies over other things, since the background may be transparent. */
    --_opaque: linear-gradient(var(--_surface), var(--_surface)), Canvas;
    --_sunken: color-mix(in srgb, var(--_text) 3.5%, var(--_surface));
    --_tint: color-mix(in srgb, var(--_accent) 11%, var(--_surface));
  }
  @supports (color: oklch(from light-dark(red, blue) l 0 0)) {
    :host { --_on-accent: oklch(from var(--_accent) clamp(0.2, (0.62 - l) * 100, 1) 0 0 / 1); }
  }
`;

/** For a `.root` in a `.frame`: keeps the host's styles out, and the element's layers below the host's. */
export const isolation = css`
  /* Where the parent takes its width from its content, the frame asks for a page's width and settles for any less. */
  .frame { display: grid; grid-template-columns: minmax(0, 1fr); }
  .root {
    /* Inherited properties are the only way in for the page's styles. */
    all: initial;
    color-scheme: inherit;
    visibility: inherit;
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 12px;
    position: relative;
    isolation: isolate;
    container-type: inline-size;
    contain-intrinsic-inline-size: 1100px;
    color: var(--_text);
    font: 14px / 1.45 var(--_font);
    overflow-wrap: anywhere;
  }
`;

/** Shared by every part, since each has a shadow root of its own. */
export const base = css`
  :host { display: block; min-width: 0; }
  :host(:focus) { outline: 0; }
  :host([hidden]), [hidden] { display: none !important; }
  * { box-sizing: border-box; }
  h2, h3, p { margin: 0; }
  h3 { font-size: 14px; }
  code, pre, .mono { font-family: var(--_mono); font-size: 12.5px; }
  pre {
    margin: 0; padding: 12px; overflow: auto; line-height: 1.55;
    background: var(--_sunken); border: 1px solid var(--_border); border-radius: 8px;
  }
  :focus-visible { outline: 2px solid var(--_accent); outline-offset: 1px; }
  button, select, input, textarea {
    font: inherit; color: inherit; background: var(--_surface);
    border: 1px solid var(--_border); border-radius: 7px; min-height: 32px; padding: 0 10px;
  }
  ::placeholder { color: var(--_muted); opacity: 1; }
  option { background: Canvas; color: CanvasText; }
  select { max-width: 100%; padding: 0 6px; text-overflow: ellipsis; }
  button { cursor: pointer; padding: 0 12px; }
  button:hover { background: var(--_sunken); }
  button:disabled { cursor: default; opacity: 0.55; }
  button.primary { background: var(--_accent); border-color: var(--_accent); color: var(--_on-accent); font-weight: 600; }
  button.primary:hover { filter: brightness(1.1); }
  button.link { border: 0; background: none; color: var(--_accent); padding: 0; min-height: 24px; text-align: left; }
  button.link:hover { text-decoration: underline; }
  .segments { display: inline-flex; flex-wrap: wrap; padding: 2px; border: 1px solid var(--_border); border-radius: 8px; background: var(--_sunken); }
  .segments button { flex: auto; white-space: nowrap; min-height: 26px; border: 0; border-radius: 6px; background: none; color: var(--_muted); }
  .segments button[aria-pressed="true"] { background: var(--_accent); color: var(--_on-accent); font-weight: 600; }
  .card { background: var(--_surface); border: 1px solid var(--_border); border-radius: var(--_radius); }
  .row { display: flex; flex-wrap: wrap; align-items: center; gap: 8px; }
  .stack { display: grid; grid-template-columns: minmax(0, 1fr); gap: 12px; align-content: start; }
  .grow { flex: 1; min-width: 0; }
  .muted { color: var(--_muted); }
  .small { font-size: 12.5px; }
  .good { color: var(--_good); }
  .bad { color: var(--_bad); }
  .clip { overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
  .badge {
    padding: 1px 7px; border: 1px solid var(--_border); border-radius: 99px; background: var(--_surface);
    color: var(--_muted); font-size: 11.5px; font-weight: 600; white-space: nowrap;
  }
  .badge.warm { background: color-mix(in srgb, var(--_heat) 35%, var(--_surface)); border-color: transparent; color: var(--_text); }
  .warnings summary { cursor: pointer; }
  .warnings p { margin-top: 6px; }
  .unseen { position: absolute; width: 1px; height: 1px; overflow: hidden; clip-path: inset(50%); white-space: nowrap; }
`;
