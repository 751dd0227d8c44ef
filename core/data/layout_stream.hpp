#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "data/configs.hpp"
#include "data/npy.hpp"

namespace hlorank {

// Turns TpuGraphs' node_config_feat, of shape (configs, nodes, 18), into a ConfigSet while its bytes go by.
class LayoutStream {
 public:
  explicit LayoutStream(NpyHeader header);

  // The pieces must add up to the array's size before `finish`.
  void append(std::string_view bytes);
  ConfigSet finish();

 private:
  void add_node(const char* items);
  void add_item_in_fortran_order(const char* item);
  void put(NodePins& pins, int slot, double value) const;

  NpyHeader header_;
  size_t config_count_;
  size_t unit_;  // How many bytes are consumed at a time.
  ConfigSet configs_;
  std::string partial_;
  size_t config_ = 0;
  size_t column_ = 0;
  int slot_ = 0;

  // Most nodes repeat the config before, and comparing their bytes is far cheaper than decoding them.
  std::string last_items_;
  std::vector<uint32_t> last_choices_;
};

}  // namespace hlorank
