// A figure as a picture that stands alone: 16:9, on white, with its title, its caption and its key.

const PICTURE = { width: 960, height: 540 };
const LETTERS_IN_A_LINE = 125;

const literal = (text) => text.replace(/[&<>$]/g, (sign) => `&#${sign.charCodeAt(0)};`);

function wrapped(text) {
  const lines = text.match(new RegExp(`\\S.{0,${LETTERS_IN_A_LINE}}(?=\\s|$)|\\S+`, "g")) ?? [];
  return lines.map(literal);
}

// Returns a data URL. `axes` are those on screen, which the user may have zoomed.
async function picture(model, parts, format, axes = {}) {
  const look = { ...theme(document.body), paper_bgcolor: "white" };
  look.font = { ...look.font, color: INK, size: 15 };
  const { data, layout } = assemble(parts, look);
  for (const key in axes) if (/^[xy]axis/.test(key)) layout[key] = structuredClone(axes[key]);
  const caption = wrapped(layout.meta?.caption ?? "");
  const subtitle = { text: caption.join("<br>"), font: { size: 14 } };
  layout.title = { text: `<b>${literal(layout.meta?.title ?? "")}</b>`, subtitle, font: { size: 20 }, x: 0.02, y: 0.94 };
  layout.margin = { l: 70, r: 30, b: 56, t: 96 + 19 * caption.length };
  return (await loadPlotly(model)).toImage({ data, layout }, { format, ...PICTURE, scale: format === "png" ? 2 : 1 });
}
