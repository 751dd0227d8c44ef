// core/api as the module hlorank._core. Answers stay JSON text, as the core gives them.

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "api/api.hpp"
#include "api/reports.hpp"
#include "base/error.hpp"
#include "team.hpp"

namespace hlorank {
namespace {

namespace nb = nanobind;
using namespace nb::literals;
using Texts = std::vector<std::string>;
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

std::string_view view_of(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

// For text that may quote a file which is not UTF-8.
nb::str leniently(std::string_view text) {
  return nb::steal<nb::str>(PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace"));
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const nb::object type = nb::module_::import_("hlorank.errors").attr("HlorankError");
    const nb::object raised = type(leniently(error.what()), "code"_a = error_code_name(error.code()),
                                   "line"_a = error.line(), "column"_a = error.column());
    PyErr_SetObject(type.ptr(), raised.ptr());
  }
}

void bind_reading(nb::module_& module) {
  nb::class_<Program>(module, "Program").def("inspect", api::inspect);

  nb::class_<ProgramReader>(module, "Reader")
      .def(
          "__init__",
          [](ProgramReader* self, std::string name, bool for_report) {
            new (self) ProgramReader({.module = std::move(name), .for_report = for_report});
          },
          "module"_a, "for_report"_a)
      .def(
          "begin_file",
          [](ProgramReader& self, const nb::bytes& name, uint64_t size) {
            self.begin_file(std::string(view_of(name)), size);
          },
          "name"_a, "size"_a)
      .def(
          "append", [](ProgramReader& self, const nb::bytes& piece) { self.append(view_of(piece)); }, "piece"_a)
      .def("end_file", &ProgramReader::end_file, WithoutGil())
      .def("finish", &ProgramReader::finish, WithoutGil());

  const nb::class_<Model> model(module, "Model");
  module.def(
      "read_model", [](const nb::bytes& content) { return read_model(view_of(content)).release(); }, "content"_a,
      nb::rv_policy::take_ownership);
}

struct TeamRanking : api::Ranking {
  using api::Ranking::Ranking;
  Team team{work()};
};

void bind_ranking(nb::module_& module) {
  nb::class_<api::Query>(module, "Query")
      .def(
          "__init__",
          [](api::Query* self, std::shared_ptr<Program> program, std::optional<std::string> target,
             const std::optional<nb::bytes>& configs, bool search, Texts vary, std::optional<size_t> budget,
             std::optional<uint64_t> seed) {
            new (self)
                api::Query(std::move(program), {.target = std::move(target),
                                                .configs = configs ? std::optional(view_of(*configs)) : std::nullopt,
                                                .search = search,
                                                .vary = std::move(vary),
                                                .budget = budget,
                                                .seed = seed});
          },
          "program"_a, "target"_a.none(), "configs"_a.none(), "search"_a, "vary"_a, "budget"_a.none(), "seed"_a.none())
      .def("shipped_model", &api::Query::shipped_model);

  nb::class_<TeamRanking>(module, "Ranking")
      .def(
          "__init__",
          [](TeamRanking* self, api::Query& query, const std::shared_ptr<Model>& model) {
            new (self) TeamRanking(std::move(query), model);
          },
          "query"_a, "model"_a, "Uses up the query.")
      .def(
          "step", [](TeamRanking& self) { return self.team.step(); }, WithoutGil(),
          "Runs one pass. Gives the fraction done, or None once nothing is left.")
      .def("total", &api::Ranking::total)
      .def("summary", &api::Ranking::summary)
      .def(
          "result",
          [](const TeamRanking& self, std::optional<size_t> top) {
            return self.result(top.value_or(api::Ranking::kAll));
          },
          "top"_a.none())
      .def("config", &api::Ranking::config, "pick"_a.none())
      .def("explain", &api::Ranking::explain, "pick"_a.none(), "against"_a.none(), WithoutGil())
      .def(
          "apply",
          [](const TeamRanking& self, const api::Pick& pick, std::string_view format) {
            const api::Applied applied = self.apply(pick, format);
            std::vector<nb::str> warnings;
            warnings.reserve(applied.warnings.size());
            for (const std::string& warning : applied.warnings) warnings.push_back(leniently(warning));
            return std::pair(leniently(applied.text), warnings);
          },
          "pick"_a.none(), "format"_a, "The text, and the warnings.");
}

void bind_reports(nb::module_& module) {
  using Programs = std::vector<const Program*>;
  module.def(
      "report_model",
      [](const Programs& programs, std::optional<std::string> target) {
        return api::report_model(programs, {.target = std::move(target)});
      },
      "programs"_a, "target"_a.none());
  module.def(
      "report",
      [](const Programs& programs, const std::optional<Texts>& names, const Model* model,
         std::optional<std::string> target, std::string format, std::optional<std::string> by,
         std::optional<size_t> top, std::optional<double> fail_above) {
        const api::ReportRequest request{.target = std::move(target),
                                         .format = std::move(format),
                                         .by = std::move(by),
                                         .top = top,
                                         .fail_above = fail_above};
        return names ? api::diff(programs, *names, model, request) : api::report(*programs.at(0), model, request);
      },
      "programs"_a, "names"_a.none(), "model"_a.none(), "target"_a.none(), "format"_a, "by"_a.none(), "top"_a.none(),
      "fail_above"_a.none(), WithoutGil(), "With names, a diff.");
}

}  // namespace
}  // namespace hlorank

NB_MODULE(_core, module) {
  // JAX's caches keep a tuned function, and with it these objects, until Python has ended.
  nanobind::set_leak_warnings(false);
  nanobind::register_exception_translator(hlorank::translate);
  module.def("catalog", hlorank::api::catalog);
  hlorank::bind_reading(module);
  hlorank::bind_ranking(module);
  hlorank::bind_reports(module);
}
