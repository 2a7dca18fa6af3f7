#include "apps/p2hp/each/worker_choice.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <cstring>
#include <sstream>

#include "datapool/client/control_calls.hpp"
#include "fdtp/control/workers.pb.h"
#include "fdtp/values/text.hpp"

namespace p2hp::cli {
namespace {

using Patterns = std::vector<std::string>;

Patterns split(const Patterns& lists) {
  Patterns patterns;
  for (const std::string& list : lists) {
    const std::size_t before = patterns.size();
    std::istringstream parts(list);
    for (std::string part; std::getline(parts >> std::ws, part, ',');) {
      if (!part.empty()) patterns.push_back(part.substr(0, part.find_last_not_of(" \t\r\n") + 1));
    }
    // An unset variable of a script must not come to mean all workers.
    if (patterns.size() == before) throw Error(ErrorCode::invalid, "a pattern of workers is empty");
  }
  return patterns;
}

bool fits(const std::string& pattern, const std::string& name) {
  return ::fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
}

bool fits_any(const Patterns& patterns, const std::string& name) {
  return std::ranges::any_of(patterns, [&](const auto& pattern) { return fits(pattern, name); });
}

bool has_tags(const control::Worker& worker, const Patterns& tags) {
  return std::ranges::all_of(tags, [&](const std::string& pattern) {
    return std::ranges::any_of(worker.tags(),
                               [&](const std::string& tag) { return fits(pattern, tag); });
  });
}

bool is_available(const control::Worker& worker) {
  return worker.state() == "online" && worker.slots() > 0 && !worker.excluded();
}

}  // namespace

bool comes_before(const std::string& one, const std::string& other) {
  return ::strverscmp(one.c_str(), other.c_str()) < 0;
}

std::vector<std::string> choose_workers(datapool::Session& session, const WorkerChoice& choice) {
  const Patterns on = split(choice.on);
  const Patterns except = split(choice.except);
  const Patterns domains = split(choice.domains);
  const Patterns tags = split(choice.tags);
  control::GetWorkers request;
  for (const char* field : {"name", "state", "domain", "tags", "slots", "excluded"})
    request.add_fields(field);
  auto list = datapool::control_calls::read_all<control::WorkerList>(session, request);
  for (const std::string& pattern : on) {
    const auto is_meant = [&](const auto& worker) { return fits(pattern, worker.name()); };
    if (std::ranges::any_of(list.workers(), is_meant)) continue;
    throw Error(ErrorCode::not_found,
                "no worker matches " + in_quotes(pattern) + "; `p2hp workers` lists them");
  }
  std::vector<std::string> names;
  for (const control::Worker& worker : list.workers()) {
    if ((on.empty() || fits_any(on, worker.name())) && !fits_any(except, worker.name()) &&
        (domains.empty() || (!worker.domain().empty() && fits_any(domains, worker.domain()))) &&
        has_tags(worker, tags) && (!choice.available || is_available(worker))) {
      names.push_back(worker.name());
    }
  }
  if (names.empty()) {
    throw Error(ErrorCode::not_found,
                list.workers().empty()
                    ? "the pool has no workers; `p2hp invite` makes an invitation for one"
                    : "no worker is left to run it on; `p2hp workers` lists them");
  }
  std::ranges::sort(names, comes_before);
  return names;
}

}  // namespace p2hp::cli
