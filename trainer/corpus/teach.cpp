#include "trainer/corpus/teach.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>

#include "base/error.hpp"
#include "trainer/corpus/lessons.hpp"
#include "trainer/corpus/scores.hpp"
#include "trainer/parallel.hpp"

namespace hlorank::v2 {
namespace {

struct Course {
  const char* name;
  int passes;
  size_t batch;
  double learning_rate;
  double weight_decay;
  double dropout;
};

constexpr Course kRealKernels = {"real kernels", 250, 2, 3e-3, 0.4, 0.1};
constexpr Course kLayouts = {"layouts", 8, 4, 4e-3, 0.5, 0.1};
constexpr Course kFusion = {"fusion", 8, 4, 4e-3, 0.5, 0};
constexpr Course kPrograms = {"programs", 6, 8, 2e-3, 0.1, 0.1};
constexpr Course kConstants = {"constants", 12, 8, 4e-3, 0, 0};
constexpr NetSize kKernelSize = {32, 0, 2};
constexpr double kFineTuning = 0.2;  // Of the learning rate.

template <class T, class Make>
std::vector<T> gathered(size_t count, size_t threads, const Make& make) {
  std::vector<std::vector<T>> parts(count);
  parallel_for(count, threads, [&](size_t index) { parts[index] = make(index); });
  std::vector<T> all;
  for (std::vector<T>& part : parts) std::ranges::move(part, std::back_inserter(all));
  return all;
}

class Teacher {
 public:
  Teacher(Nets& nets, const TeachOptions& options) : nets_(nets), options_(options) {}

  void run(const Paths& train, const Paths& valid) {
    const std::vector<TimedKernel> kernels = read_timed_kernels(train);
    const bool has_kernels = nets_.kernels.has_value();
    if (kernels.empty() && !has_kernels) {
      throw Error(ErrorCode::kInvalidInput,
                  "No compile of DATA has estimates, so there are no times to learn. Collect some with estimates, or "
                  "start from a trained model with --init.");
    }
    std::vector<Net> members;
    if (has_kernels) members.push_back(*nets_.kernels);
    while (!has_kernels && std::ssize(members) < options_.members) {
      members.emplace_back(kKernelQuestion, kKernelSize, seed_of(members.size()));
    }
    const std::vector<Lesson> real_checks = kernel_lessons(read_timed_kernels(valid), options_.seed);
    for (size_t member = 0; Net& net : members) {
      const uint64_t seed = seed_of(member++);
      take(kRealKernels, net, has_kernels, kernel_lessons(kernels, seed), real_checks, seed);
    }
    // It also gives a time to the compiles that have no estimates.
    const Nets real{.kernels = has_kernels ? members[0] : averaged(members)};
    nets_.kernels = real.kernels;
    studies_ = {read_studies(train, real, options_.threads), read_studies(valid, real, options_.threads)};

    teach_graph(kLayouts, nets_.layouts, kLayoutQuestion, options_.rounds,
                [&](auto studies) { return layout_lessons(*nets_.layouts, studies, options_.segment_nodes); });
    teach_graph(kFusion, nets_.fusion, kFusionQuestion, std::max(options_.rounds - 1, 0), [&](auto studies) {
      return fusion_lessons(*nets_.fusion, {nets_.layouts}, studies, options_.segment_nodes);
    });

    auto [own, checks] = lessons([&](auto studies) { return program_lessons(members[0], nets_, studies); });
    for (uint64_t turn = 1, programs = own.size(); !kernels.empty() && 2 * own.size() < 3 * programs; ++turn) {
      std::ranges::move(kernel_lessons(kernels, options_.seed + turn), std::back_inserter(own));
    }
    for (const Lesson& lesson : own) {
      const Matrix& features = lesson.plan.features;
      for (size_t row = 0; row < features.rows; ++row) nets_.experience.meet({features.row(row), features.columns});
    }
    const bool fits_constants = options_.without.contains("kernels");
    if (fits_constants) members = {only_constants(own)};
    for (size_t member = 0; Net& net : members) {
      take(fits_constants ? kConstants : kPrograms, net, has_kernels && !fits_constants, own, checks,
           seed_of(member++));
    }
    nets_.kernels = members.size() == 1 ? members[0] : averaged(members);
    if (!valid.empty()) nets_.experience.error = score_error(nets_, studies_[1]);
  }

 private:
  uint64_t seed_of(size_t member) const { return options_.seed + (1000 * member); }

  // A network that sees only the chip and the kind of kernel has one constant for each of those and each term.
  Net only_constants(std::vector<Lesson>& lessons) const {
    for (Lesson& lesson : lessons) {
      Matrix& features = lesson.plan.features;
      for (size_t row = 0; row < features.rows; ++row)
        std::fill(features.row(row) + kChipFeatures, features.row(row + 1), 0);
    }
    Net net(kKernelQuestion, kKernelSize, options_.seed);
    const Parameter& first = net.weights.parameters[net.steps.list[0].weight];
    std::ranges::fill(
        std::span(net.weights.values).subspan(first.offset, first.size()).subspan(kChipFeatures * first.columns), 0);
    return net;
  }

  template <class Make>
  std::array<std::vector<Lesson>, 2> lessons(const Make& make) const {
    std::array<std::vector<Lesson>, 2> made;
    for (size_t split = 0; split < 2; ++split) {
      const std::span<const Study> studies = studies_[split];
      made[split] = gathered<Lesson>(studies.size(), options_.threads,
                                     [&](size_t index) { return make(studies.subspan(index, 1)); });
    }
    return made;
  }

  template <class Make>
  void teach_graph(const Course& course, std::optional<Net>& net, const Question& question, int rounds,
                   const Make& make) {
    if (options_.without.contains(course.name)) return net.reset();
    const bool is_trained = net.has_value();
    if (!is_trained) net.emplace(question, NetSize{options_.width, rounds, 1}, options_.seed);
    const auto [own, checks] = lessons(make);
    if (is_trained) return take(course, *net, true, own, checks, options_.seed);
    // With so few programs, one network's choices depend much on its seed.
    std::vector<Net> members;
    while (std::ssize(members) < options_.members) {
      const uint64_t seed = seed_of(members.size());
      take(course, members.emplace_back(question, net->size, seed), false, own, checks, seed);
    }
    net = averaged(members);
  }

  void take(const Course& course, Net& net, bool is_trained, const std::vector<Lesson>& own,
            const std::vector<Lesson>& checks, uint64_t seed) const {
    const int passes = static_cast<int>(std::ceil(course.passes * options_.passes));
    const auto report = [&](int pass, double loss, const Net& now) {
      if (pass < passes && pass % std::max(1, passes / 8) != 0) return;
      std::array<char, 128> line{};
      std::snprintf(line.data(), line.size(), "%s: pass %d of %d, loss %.4f", course.name, pass, passes, loss);
      std::string text = line.data();
      std::snprintf(line.data(), line.size(), ", validation %.4f", mean_loss(now, checks));
      options_.note(checks.empty() ? text : text + line.data());
    };
    fit(net, own,
        {.epochs = passes,
         .batch = course.batch,
         .optimiser = {.learning_rate = course.learning_rate * (is_trained ? kFineTuning : 1),
                       .weight_decay = course.weight_decay},
         .dropout = course.dropout,
         .seed = seed,
         .threads = options_.threads,
         .report = report});
  }

  Nets& nets_;
  const TeachOptions& options_;
  std::array<std::vector<Study>, 2> studies_;  // For training and for validation.
};

}  // namespace

std::vector<Study> read_studies(const Paths& paths, const Nets& nets, size_t threads) {
  return gathered<Study>(paths.size(), threads, [&](size_t index) {
    std::vector<Study> studies;
    for (const CorpusProgram& program : read_corpus_file(paths[index])) studies.push_back(study_of(program, nets));
    return studies;
  });
}

void teach(Nets& nets, const Paths& train, const Paths& valid, const TeachOptions& options) {
  Teacher(nets, options).run(train, valid);
}

}  // namespace hlorank::v2
