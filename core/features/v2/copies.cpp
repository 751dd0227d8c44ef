#include "features/v2/copies.hpp"

#include <algorithm>
#include <utility>

#include "features/v2/layout_rules.hpp"
#include "features/v2/padding.hpp"
#include "features/v2/reshape.hpp"
#include "features/v2/respacing.hpp"

namespace hlorank::v2 {
namespace {

class Copier {
 public:
  explicit Copier(const Flow& flow) : in_(flow), renamed_(flow.size(), -1), last_copy_(flow.size(), -1) {
    out_.flow.values.reserve(flow.size() + (flow.size() / 4));
  }

  Copied run() {
    std::vector<Edge> edges;
    for (int index = 0; index < in_.size(); ++index) {
      if (in_[index].is(Kind::kPin)) {
        note_padding(index);
        continue;
      }
      edges.clear();
      for (const Edge& edge : in_.operands(index)) {
        edges.push_back(edge.source > index ? edge : read(index, edge, in_[index].runs, edges.empty()));
      }
      renamed_[index] = add(in_[index], edges, index);
      for (const Use& use : in_.uses(index)) out_.flow[renamed_[index]].is_chosen |= in_[use.user].is(Kind::kPin);
    }
    for (int index = 0; index < in_.size(); ++index) {
      if (in_[index].edge_count != 2 || in_.operands(index)[1].source < index) continue;
      const Edge next = read(index, in_.operands(index)[1], in_[index].runs * in_[index].work, false);
      out_.flow.edges[out_.flow[renamed_[index]].first_edge + 1] = next;
    }
    const std::vector<int> kept = out_.flow.finish();
    for (size_t index = 0; index < kept.size(); ++index) {
      if (kept[index] >= 0) out_.origins[kept[index]] = out_.origins[index];
    }
    out_.origins.resize(out_.flow.size());
    narrow();
    return std::move(out_);
  }

 private:
  int add(const Value& value, std::span<const Edge> edges, int origin) {
    out_.origins.push_back(origin);
    earlier_copy_.push_back(-1);
    return out_.flow.add(value, edges);
  }

  // The compiler may keep a pinned layout where the forecast does not, which is dear if that pads much.
  void note_padding(int pin) {
    const Value& value = in_[pin];
    int held = pin;
    while (in_[held].is(Kind::kPin)) held = in_.operands(held)[0].source;
    float& padding = out_.flow[renamed_[held]].pinned_padding;
    const double least = padded_bytes(value, compact_layout(value), value.bits);
    padding = std::max(padding, static_cast<float>(padded_bytes(value) - least));
  }

  // A copy of a copy is one copy, so only the last of a chain of pins counts.
  Edge read(int user, Edge edge, double runs, bool is_first) {
    Layout layout = needed_by(in_, user, in_[user].layout, edge, in_[edge.source].layout);
    while (in_[edge.source].is(Kind::kPin)) {
      const Edge& inner = in_.operands(edge.source)[0];
      layout.order = layout.order.then(inner.to.inverse(inner.to.size()));
      edge = {inner.source, inner.to.then(edge.to), std::min(inner.bits, edge.bits)};
    }
    const Value& source = in_[edge.source];
    const int origin = std::exchange(edge.source, renamed_[edge.source]);
    if (source.is(Kind::kConstant, Kind::kIota, Kind::kBroadcast)) return edge;

    const Value& reader = in_[user];
    const bool overwrites = is_first && (reader.is(Kind::kUpdate, Kind::kScatter, Kind::kResult) ||
                                         (reader.is(Kind::kCarry) && reader.edge_count == 2));
    const bool must_stay = overwrites && source.is(Kind::kArgument) && !source.is_donated;
    const bool respaces = is_first && reader.is(Kind::kProduct) && reader.is_respaced && !source.is_respaced;
    if (source.rank == 0 || (layout == source.layout && !must_stay && !respaces)) return edge;
    // What a loop only reads is copied before it.
    if (source.is(Kind::kCarry) && source.edge_count == 1) runs = std::min(runs, source.runs);
    for (int copy = last_copy_[origin]; copy >= 0; copy = earlier_copy_[copy]) {
      const Value& made = out_.flow[copy];
      if (made.layout == layout && made.runs == runs && made.is_respaced == (respaces || source.is_respaced)) {
        return {copy, edge.to, edge.bits};
      }
    }
    Value copy = respaces ? respaced_operand(in_, user, {origin, edge.to}) : shaped_like(source, Kind::kCopy);
    copy.is_chosen = out_.flow[edge.source].is_chosen;
    copy.opcode = Opcode::kCopy;
    copy.layout = layout;
    copy.runs = runs;
    const int added = add(copy, {{whole(out_.flow, edge.source)}}, origin);
    earlier_copy_[added] = std::exchange(last_copy_[origin], added);
    return {added, edge.to, edge.bits};
  }

  void narrow() {
    Flow& flow = out_.flow;
    for (int index = flow.size() - 1; index >= 0; --index) {
      Value& value = flow[index];
      if (flow.uses(index).empty() || value.is(Kind::kArgument, Kind::kConstant, Kind::kUpdate, Kind::kCustom))
        continue;
      if (value.is(Kind::kCarry) && value.edge_count > 1) continue;
      uint8_t needed = 0;
      for (const Use& use : flow.uses(index)) needed = std::max(needed, flow.edges[use.edge].bits);
      value.bits = std::min(value.bits, needed);
      if (!value.is(Kind::kCopy, Kind::kReshape, Kind::kSlice, Kind::kConcatenate, Kind::kPad, Kind::kCarry)) continue;
      for (Edge& edge : std::span(flow.edges).subspan(value.first_edge, value.edge_count)) {
        edge.bits = std::min(edge.bits, value.bits);
      }
    }
  }

  const Flow& in_;
  Copied out_;
  std::vector<int> renamed_;
  std::vector<int> last_copy_;     // By old value,
  std::vector<int> earlier_copy_;  // and by new one: a list of the value's copies.
};

}  // namespace

Copied with_copies(const Flow& flow) { return Copier(flow).run(); }

CopyKind kind_of_copy(const Flow& flow, int copy) {
  const Layout& to = flow[copy].layout;
  if (flow[copy].edge_count == 0) return CopyKind::kSameLayout;
  const Edge& edge = flow.operands(copy)[0];
  Layout from = flow[edge.source].layout;
  from.order = from.order.then(edge.to);
  if (from.lane() != to.lane()) {
    return from.lane() == to.sublane() && from.sublane() == to.lane() ? CopyKind::kSwapsMinorTwo : CopyKind::kOtherLane;
  }
  if (from.sublane() != to.sublane()) return CopyKind::kOtherSublane;
  return from.order == to.order ? CopyKind::kSameLayout : CopyKind::kMajorOrder;
}

bool is_alias(const Value& value) {
  return value.is(Kind::kReshape) &&
         (value.opcode == Opcode::kBitcast || (value.kernel < 0 && Reshape(value).is_free(value.layout)));
}

}  // namespace hlorank::v2
