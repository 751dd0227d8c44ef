#pragma once

#include <map>
#include <optional>
#include <vector>

#include "features/tiles/cut_time.hpp"
#include "model/v2/problem.hpp"

namespace hlorank::v2 {

// A problem whose configs may force tiles. A tile scales its kernel's time by how it compares with the best one. The
// times are fitted to the compiler's choices, so they cannot show that a tile beats those: the best counts as no
// change.
class TiledProblem final : public CompilerProblem {
 public:
  TiledProblem(const Nets& nets, const Program& program, const Chip& chip, const Sections& sections,
               bool hands_out_plans);

  std::unique_ptr<Job> score(const ConfigSet& configs, std::vector<uint32_t> indices, bool keep_node_costs) override;
  Breakdown break_down(ConfigRef config, double score) override;
  std::unique_ptr<Guide> guide() const override;
  bool scores(const hlorank::Kind& kind) const override;
  ConfigSet refinements(ConfigRef config) override;
  std::vector<std::string> warnings() const override;
  std::string remark(ConfigRef config, Slot slot) override;

  // By instruction, the share of the config's time without tiles that each of them adds.
  std::map<int, double> added_shares(ConfigRef config);

 private:
  // One of the kernels that an instruction runs in.
  struct Use {
    tiles::Product product;
    double runs = 1;
    double time_us = 0;
  };

  // What a config without its tiles leads to.
  struct Setting {
    Config untiled;
    double limit_bytes = 0;
    double time_us = 0;
    std::map<int, std::vector<Use>> uses;  // By instruction, the slowest first.
  };

  struct Verdict {
    double added_share = 0;
    std::string fault;  // Why it counts as no change, if it does.
  };

  // Columns that are alike, and their best tiles.
  struct Offer {
    std::vector<size_t> columns;
    std::vector<Tile> tiles;
    double time_us = 0;  // Of all their kernels.
  };

  const Setting& setting_of(ConfigRef config);
  const std::vector<tiles::TimedCut>& best_cuts(const tiles::Product& product, double limit_bytes);
  Verdict judge(const Setting& setting, size_t column, const Tile& tile);
  std::vector<Offer> offers_in(const Setting& setting);
  int instruction_at(size_t column) const { return tiled_program_.configurable[column - section_.first]; }

  const Program& tiled_program_;
  const Chip& tiled_chip_;
  Section section_;
  std::vector<Site> sites_;
  bool is_compiled_;
  std::optional<Setting> last_setting_;
  std::map<std::pair<tiles::Product, double>, std::vector<tiles::TimedCut>> best_cuts_;
};

}  // namespace hlorank::v2
