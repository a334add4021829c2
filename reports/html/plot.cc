#include "reports/html/plot.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

#include "reports/escape.h"
#include "reports/wording.h"

namespace winnow::html {
namespace {

constexpr int kWidth = 440;
constexpr int kHeight = 220;
constexpr int kLeft = 54;
constexpr int kRight = kWidth - 20;
constexpr int kTop = 24;
constexpr int kBottom = kHeight - 40;
constexpr int kRow = 19;

struct Extent {
  void Add(double value) {
    low = std::min(low, value);
    high = std::max(high, value);
  }

  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();
};

// Shapes carry what they need to be seen without the style sheet, which only sets `color`.
Html Svg(int height, std::string_view label, const Html& shapes) {
  return Html(
      "<svg viewBox='0 0 {} {}' width={} role=img aria-label='{}' font-size=12 "
      "fill=currentColor>{}</svg>",
      kWidth, height, kWidth, label, shapes);
}

Html Stroke(std::string_view look, const Html& path, double width, std::string_view dashes = "0") {
  return Html(
      "<path class={} d='{}' fill=none stroke=currentColor stroke-width={} stroke-dasharray='{}' "
      "stroke-linejoin='round'/>",
      look, path, width, dashes);
}

// A dot for each "M x y h0" of the path.
Html Dots(std::string_view look, const Html& path, double width, double opacity = 1) {
  return Html(
      "<path class={} d='{}' stroke=currentColor stroke-width={} stroke-linecap=round "
      "opacity='{}'/>",
      look, path, width, opacity);
}

Html Label(double x, double y, std::string_view anchor, std::string_view text) {
  return Html("<text x={:.1f} y={:.1f} text-anchor={}>{}</text>", x, y, anchor, text);
}

Html Across(const Scale& x, int most_ticks, std::string_view label, double top, double bottom) {
  Html rules;
  Html labels = Label(kWidth / 2.0, bottom + 33, "middle", label);
  for (const auto& [at, text] : x.Ticks(most_ticks)) {
    rules.Add("M{:.1f} {}V{}", at, top, bottom + 3);
    labels += Label(at, bottom + 16, "middle", text);
  }
  return Stroke("rule", rules, 0.5) += labels;
}

Html Frame(const Scale& x, std::string_view x_label, const Scale& y, std::string_view y_label) {
  Html rules("M{} {}H{}", kLeft, kBottom, kRight);
  Html labels = Label(0, 11, "start", y_label);
  for (const auto& [at, text] : y.Ticks(5)) {
    rules.Add("M{} {:.1f}H{}", kLeft, at, kRight);
    labels += Label(kLeft - 6, at + 4, "end", text);
  }
  return (Stroke("rule", rules, 0.5) += labels) += Across(x, 7, x_label, kTop, kBottom);
}

void DropMisfits(std::vector<Point>& points, const Axis& x, const Axis& y) {
  std::erase_if(points, [&](const Point& point) {
    return !Scale::Admits(x.unit, point.x) || !Scale::Admits(y.unit, point.y);
  });
}

// A plot with a row for each thing: its label, its shapes between `left` and `right`, its remark.
struct Rows {
  template <typename Things>
  explicit Rows(const Things& things) {
    constexpr int kLetter = 7;
    for (const auto& thing : things) {
      const std::string label = Clipped(thing.label, kLabelBytes);
      const auto capitals = std::ranges::count_if(label, absl::ascii_isupper);
      left = std::max<int>(left, kLetter * label.size() + 2 * capitals + 10);
      right = std::min<int>(right, kWidth - kLetter * thing.remark.size() - 10);
    }
  }

  // Moves on to the next row.
  Html Labels(std::string_view label, std::string_view remark) {
    y += kRow;
    return Html("<g><title>{}</title>{}</g>{}", Clipped(label, 500),
                Label(left - 10, y + 4, "end", Clipped(label, kLabelBytes)),
                Label(right + 10, y + 4, "start", remark));
  }

  static constexpr size_t kLabelBytes = 18;
  int left = 36;
  int right = kWidth - 60;
  double y = 2 - kRow / 2.0;  // The middle of the present row.
};

}  // namespace

Html Figure(std::string_view title, std::string_view note, const Html& plot) {
  if (plot.empty()) return {};
  return Html("<figure><figcaption><b>{}</b> <span>{}</span></figcaption>{}</figure>\n", title,
              note, plot);
}

Html Histogram(const Distribution& values, const Axis& axis) {
  if (values.count() == 0) return {};
  const std::vector<Distribution::Bar> bars =
      values.Bars(static_cast<int>(std::clamp(2 * std::sqrt(values.count()), 12.0, 48.0)));
  const Scale x(axis.unit, bars.front().low, bars.back().high, kLeft, kRight);
  const Scale y(Unit::kCount, 0, std::ranges::max(bars, {}, &Distribution::Bar::count).count,
                kBottom, kTop);
  Html shapes = Frame(x, axis.label, y, "count");
  for (const auto& [low, high, count] : bars) {
    if (count == 0) continue;
    const double height = std::max(1.5, kBottom - y(count));
    shapes.Add(
        "<rect class=ink0 x={:.1f} y={:.1f} width={:.1f} height={:.1f}><title>{} from {} to "
        "{}</title></rect>",
        x(low) + 0.5, kBottom - height, x(high) - x(low) - 1, height, CountText(count),
        TextOf(low, axis.unit), TextOf(high, axis.unit));
  }
  return Svg(kHeight, "Histogram of " + axis.label, shapes);
}

Html Scatter(std::vector<Point> points, const Axis& x_axis, const Axis& y_axis) {
  DropMisfits(points, x_axis, y_axis);
  if (points.empty()) return {};
  Extent both;
  for (const Point& point : points) {
    both.Add(point.x);
    both.Add(point.y);
  }
  const Scale x(x_axis.unit, both.low, both.high, kLeft, kRight);
  const Scale y(y_axis.unit, both.low, both.high, kBottom, kTop);
  std::set<std::pair<int64_t, int64_t>> pixels;
  for (const Point& point : points)
    pixels.emplace(std::lround(x(point.x)), std::lround(y(point.y)));
  Html dots;
  for (const auto& [left, top] : pixels) dots.Add("M{} {}h0", left, top);
  Html shapes = Frame(x, x_axis.label, y, y_axis.label);
  shapes += Dots("ink0", dots, points.size() > 500 ? 3 : 6, 0.75);
  shapes += Stroke("guide", Html("M{} {}L{} {}", kLeft, kBottom, kRight, kTop), 1, "4 3");
  return Svg(kHeight, y_axis.label + " against " + x_axis.label, shapes);
}

Html Lines(std::vector<Line> lines, const Axis& x_axis, const Axis& y_axis) {
  constexpr std::string_view kDashes[] = {"0", "7 4", "2 3", "10 3 2 3", "14 4"};
  Extent across;
  Extent up;
  for (Line& line : lines) {
    DropMisfits(line.points, x_axis, y_axis);
    for (const Point& point : line.points) {
      across.Add(point.x);
      up.Add(point.y);
    }
  }
  if (across.low > across.high) return {};
  const Scale x(x_axis.unit, across.low, across.high, kLeft, kRight);
  const Scale y(y_axis.unit, up.low, up.high, kBottom, kTop);
  Html shapes = Frame(x, x_axis.label, y, y_axis.label);
  int height = kHeight;
  for (size_t at = 0; at < lines.size(); ++at) {
    const std::string ink = fmt::format("ink{}", at % 4);
    Html path;
    Html dots;
    for (const Point& point : lines[at].points) {
      path.Add("{}{:.1f} {:.1f}", path.empty() ? "M" : "L", x(point.x), y(point.y));
      dots.Add("M{:.1f} {:.1f}h0", x(point.x), y(point.y));
    }
    if (lines[at].points.size() <= 30) shapes += Dots(ink, dots, 5.5);
    if (lines.size() > 1) {
      if (at % 2 == 0) height += kRow;
      const int left = at % 2 == 0 ? kLeft : (kLeft + kRight) / 2;
      path.Add("M{} {}h30", left, height - 10);
      shapes += Label(left + 36, height - 6, "start", Clipped(lines[at].name, 21));
    }
    shapes += Stroke(ink, path, 2, kDashes[at % std::size(kDashes)]);
  }
  return Svg(height, y_axis.label + " by " + x_axis.label, shapes);
}

Html Boxes(const std::vector<Box>& boxes, const Distribution& all, const Axis& axis) {
  if (all.count() == 0) return {};
  double high = all.Quantile(0.95);
  for (const Box& box : boxes) {
    if (box.values->count() > 0) high = std::max(high, box.values->Quantile(0.75));
  }
  Rows rows(boxes);
  const Scale x(axis.unit, all.min(), high, rows.left, rows.right);
  const int bottom = kRow * static_cast<int>(boxes.size()) + 4;
  Html shapes = Across(x, 6, axis.label, 0, bottom);
  for (const auto& [label, values, remark] : boxes) {
    shapes += rows.Labels(label, remark);
    const double y = rows.y;
    if (values->count() == 0) continue;
    const double least = x(values->min());
    const double lower = x(values->Quantile(0.25));
    shapes += Stroke("ink0", Html("M{:.1f} {}H{:.1f}", least, y, lower), 1);
    shapes.Add("<rect class=ink0 x={:.1f} y={} width={:.1f} height=11 opacity='.45'/>", lower,
               y - 5.5, x(values->Quantile(0.75)) - lower);
    shapes += Stroke("median", Html("M{:.1f} {}v13", x(values->Quantile(0.5)), y - 6.5), 2);
    shapes += Dots("ink1", Html("M{:.1f} {}h0", least, y), 7);
  }
  return Svg(bottom + 38, "Quartiles of " + axis.label, shapes);
}

Html Shares(const std::vector<Share>& shares) {
  if (shares.empty()) return {};
  Html shapes;
  Rows rows(shares);
  for (const auto& [label, fraction, remark] : shares) {
    shapes += rows.Labels(label, remark);
    shapes += Stroke("rule", Html("M{} {}H{}", rows.left, rows.y, rows.right), 1);
    const double width = fraction > 0 ? std::max(1.5, fraction * (rows.right - rows.left)) : 0;
    shapes += Stroke("ink0", Html("M{} {}h{:.1f}", rows.left, rows.y, width), 11);
  }
  return Svg(kRow * static_cast<int>(shares.size()) + 4, "Shares", shapes);
}

Html Meter(double solid, double thin) {
  const auto width = [](double fraction) { return 100 * std::clamp(fraction, 0.0, 1.0); };
  return Html("<svg class=small width=100 height=10 aria-hidden=true>{}{}{}</svg>",
              Stroke("track", Html("M0 5h100"), 10),
              Stroke("ink0", Html("M0 5h{:.1f}", width(solid)), 10),
              Stroke("ink1", Html("M{:.1f} 5h{:.1f}", width(solid), width(thin)), 3));
}

Html Sparkline(std::span<const double> values) {
  Extent up;
  for (const double value : values) {
    if (Scale::Admits(Unit::kRate, value)) up.Add(value);
  }
  if (values.size() < 2 || up.low > up.high) return {};
  // At least a tenth from top to bottom, so that noise looks like noise.
  const double room = std::sqrt(std::max(1.0, 1.1 * up.low / up.high));
  const Scale y(Unit::kRate, up.low / room, up.high * room, 15, 1);
  Html path;
  for (size_t at = 0; at < values.size(); ++at) {
    if (!Scale::Admits(Unit::kRate, values[at])) continue;
    path.Add("{}{} {:.0f}", path.empty() ? "M" : "L", 80 * at / (values.size() - 1), y(values[at]));
  }
  return Html(
      "<svg class='small ink0' width=80 height=16 aria-hidden=true><path d='{}' fill=none "
      "stroke='currentColor'/></svg>",
      path);
}

}  // namespace winnow::html
