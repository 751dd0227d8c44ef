#include "trainer/cli/curve.hpp"

#include <algorithm>
#include <vector>

#include "trainer/cli/console.hpp"

namespace hlorank::cli {
namespace {

constexpr int kPanelHeight = 240;
constexpr double kLeft = 70;
constexpr double kPlotWidth = 540;
constexpr double kPlotHeight = 160;
constexpr int kGridLines = 4;

std::string panel(const char* title, int index, std::span<const CurvePoint> curve, const std::vector<double>& values) {
  const double bottom = index * kPanelHeight + 40 + kPlotHeight;
  const double least = std::ranges::min(values);
  const double range = std::max(std::ranges::max(values) - least, 1e-3);
  const auto steps = static_cast<double>(curve.back().step);

  std::string svg =
      formatted(R"(<text x="%g" y="%g" font-weight="bold">%s</text>)", kLeft, bottom - kPlotHeight - 16, title);
  for (int line = 0; line <= kGridLines; ++line) {
    const double share = static_cast<double>(line) / kGridLines;
    const double y = bottom - share * kPlotHeight;
    svg += formatted(R"(<path d="M%g %gh%g" stroke="#ddd"/>)", kLeft, y, kPlotWidth);
    svg += formatted(R"(<text x="%g" y="%g" text-anchor="end">%.3f</text>)", kLeft - 8, y + 4, least + share * range);
    svg += formatted(R"(<text x="%g" y="%g" text-anchor="middle">%.0f</text>)", kLeft + share * kPlotWidth, bottom + 20,
                     share * steps);
  }
  std::string points;
  for (size_t i = 0; i < curve.size(); ++i) {
    const double x = kLeft + static_cast<double>(curve[i].step) / steps * kPlotWidth;
    const double y = bottom - (values[i] - least) / range * kPlotHeight;
    points += formatted("%.1f,%.1f ", x, y);
    svg +=
        formatted(R"(<circle cx="%.1f" cy="%.1f" r="3" fill="#1a5fb4"><title>%.4f</title></circle>)", x, y, values[i]);
  }
  return svg + R"(<polyline fill="none" stroke="#1a5fb4" stroke-width="2" points=")" + points + "\"/>\n";
}

}  // namespace

std::string curve_csv(std::span<const CurvePoint> curve) {
  std::string csv = "step,seconds,loss,valid_tau\n";
  for (const CurvePoint& point : curve) {
    csv += std::to_string(point.step) + formatted(",%.3f,%.6g,", point.seconds, point.loss);
    csv += point.tau ? formatted("%.6f\n", *point.tau) : "\n";
  }
  return csv;
}

std::string curve_svg(std::span<const CurvePoint> curve) {
  std::vector<double> losses;
  std::vector<double> taus;
  for (const CurvePoint& point : curve) {
    losses.push_back(point.loss);
    if (point.tau) taus.push_back(*point.tau);
  }
  std::string svg = formatted(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="640" height="%d" font-family="sans-serif" font-size="13">)"
      R"(<rect width="100%%" height="100%%" fill="white"/>)",
      kPanelHeight * (taus.empty() ? 1 : 2));
  if (!losses.empty()) svg += panel("Training loss, by step", 0, curve, losses);
  if (!taus.empty()) svg += panel("Validation tau, by step", 1, curve, taus);
  return svg + "</svg>\n";
}

}  // namespace hlorank::cli
