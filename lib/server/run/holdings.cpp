#include "orrery/run/holdings.hpp"

namespace orrery {

Holdings Holdings::of(const ScenarioSource& source) {
  Mistakes found_later;
  const auto root = source.documents->open(source.file, found_later, source.overrides);
  if (!root) {
    return {};
  }
  Mapping keys(*root);
  keys.ignore_rest();
  Mapping bench(keys.optional("bench"));
  bench.ignore_rest();
  Holdings holdings{.session = bench.optional("session").text().value_or("")};
  for (const auto& [name, worker] : Mapping(bench.optional("workers")).entries()) {
    holdings.has_attached_workers |= Mapping(worker).optional("attach").boolean().value_or(false);
  }
  return holdings;
}

}  // namespace orrery
