#pragma once

#include <vector>

#include "configs/program.hpp"
#include "features/v1/node_class.hpp"

namespace hlorank::v1 {

// A tensor's way from the instruction that sets its layout to one that needs a layout, through any calls, tuples and
// loops. At least one end is configurable.
struct Link {
  static constexpr int kResult = -1;  // The port of a value that leaves the program; its consumer is its last step.

  int consumer = 0;
  int port = 0;
  int producer = 0;
  Chain chain;
  double executions = 0;
};

struct Dataflow {
  std::vector<Link> links;         // By consumer and port.
  std::vector<double> executions;  // By computation: call sites times trip counts.
};

Dataflow trace_dataflow(const Program& program);

}  // namespace hlorank::v1
