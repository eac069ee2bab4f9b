// The page's CSS, in light and dark. Braces are doubled, since these are patterns for Markup.
#pragma once

namespace comparison {

inline constexpr int colours = 6;

// The colours stay apart for readers who confuse red and green.
inline constexpr char chart_style[] = R"(
:root {{ --paper: #fff; --ground: #f5f6f8; --ink: #1b1f27; --soft: #59616f; --rule: #dfe2e8; --grey: #9aa2af;
  --c0: #1f6fd0; --c1: #dd7510; --c2: #109a7a; --c3: #b5509c; --c4: #8a7a12; --c5: #5aa9dd; }}
@media (prefers-color-scheme: dark) {{
  :root {{ --paper: #1b1f27; --ground: #12151b; --ink: #e7eaf0; --soft: #a0a8b6; --rule: #333a46; --grey: #6f7887;
    --c0: #5ba2f5; --c1: #f5a04a; --c2: #3fc7a5; --c3: #dd86c6; --c4: #cdbb4a; --c5: #a5d6f7; }}
}}
svg text {{ font: 12px system-ui, sans-serif; fill: var(--ink); }}
svg .soft {{ fill: var(--soft); }} svg .end {{ text-anchor: end; }} svg .middle {{ text-anchor: middle; }}
svg .heading {{ font-size: 14px; font-weight: 600; }} svg .paper {{ fill: var(--paper); }}
.c0 {{ --own: var(--c0); }} .c1 {{ --own: var(--c1); }} .c2 {{ --own: var(--c2); }} .c3 {{ --own: var(--c3); }}
.c4 {{ --own: var(--c4); }} .c5 {{ --own: var(--c5); }} .grey {{ --own: var(--grey); }}
rect, circle {{ fill: var(--own); }} .estimate {{ fill-opacity: .35; stroke: var(--own); }}
.line {{ fill: none; stroke: var(--own); stroke-width: 2; stroke-linejoin: round; }} .dashed {{ stroke-dasharray: 4 4; }}
.wide {{ stroke-width: 6; stroke-opacity: .45; }} .grid {{ stroke: var(--rule); }} .whisker {{ fill: none; stroke: var(--ink); }}
)";

inline constexpr char page_style[] = R"(
html {{ color-scheme: light dark; background: var(--ground); color: var(--ink); font: 16px/1.5 system-ui, sans-serif; }}
body {{ max-width: 1180px; margin: 0 auto; padding: 24px 14px 56px; overflow-wrap: anywhere; }}
h1 {{ font-size: 2rem; line-height: 1.2; margin: 8px 0; }} h2 {{ font-size: 1.3rem; margin: 44px 0 4px; }}
h3 {{ font-size: 1rem; margin: 20px 0 8px; }} p {{ margin: 4px 0 14px; max-width: 52em; color: var(--soft); }}
.cards {{ display: grid; gap: 14px; grid-template-columns: repeat(auto-fill, minmax(min(340px, 100%), 1fr)); }}
figure, .panel {{ margin: 0; padding: 14px 16px; background: var(--paper); border: 1px solid var(--rule); border-radius: 10px; }}
.panel {{ margin: 14px 0; overflow-x: auto; }} .panel h3 {{ margin-top: 0; }}
figcaption {{ font-weight: 600; margin-bottom: 8px; }} figure p {{ font-size: .85rem; margin: 8px 0 0; }}
svg {{ display: block; width: 100%; max-width: 440px; overflow: visible; }}
dl {{ display: grid; grid-template-columns: minmax(0, max-content) minmax(0, 1fr); gap: 8px 28px; margin: 0; }}
dt {{ font-weight: 600; }} dt small {{ font-weight: 400; color: var(--soft); }} dd {{ margin: 0; }}
.panel > p {{ margin: 12px 0 0; font-size: .9rem; }}
@media (max-width: 700px) {{ dl {{ display: block; }} dd + dt {{ margin-top: 10px; }} h1 {{ font-size: 1.6rem; }} }}
table {{ border-collapse: collapse; width: 100%; font-size: .875rem; font-variant-numeric: tabular-nums; overflow-wrap: normal; }}
th, td {{ text-align: left; padding: 5px 14px 5px 0; vertical-align: top; }} td {{ border-top: 1px solid var(--rule); }}
summary {{ cursor: pointer; font-weight: 600; }}
)";

}  // namespace comparison
