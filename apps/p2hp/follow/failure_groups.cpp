#include "apps/p2hp/follow/failure_groups.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "apps/p2hp/follow/wording.hpp"
#include "apps/p2hp/output/harmless.hpp"
#include "datapool/client/result_reader.hpp"
#include "fdtp/values/text.hpp"

namespace p2hp::cli {
namespace {

constexpr std::size_t most_groups = 20;

/// Equal for failures that differ only in numbers of their last words, such as the task's own.
std::string likeness(const wire::Result& result) {
  std::string_view words = result.error_tail();
  words = words.substr(0, words.find_last_not_of('\n') + 1);
  words.remove_prefix(words.rfind('\n') + 1);
  std::string key(words);
  const std::string& input = result.task().input();
  if (const std::size_t place = key.find(input); place != key.npos) key.erase(place, input.size());
  std::erase_if(key, [](char letter) { return letter >= '0' && letter <= '9'; });
  return result.failure() + "\n" + key;
}

}  // namespace

Failures read_failures(datapool::Session& session, const wire::JobStatus& step) {
  Failures failures;
  std::map<std::string, std::size_t> places;
  datapool::ResultReader reader(session, JobId{step.id()});
  reader.lookout().dismiss();
  for (std::uint64_t found = 0;
       found < step.failed() && reader.cursor() < results_recorded(step);) {
    for (const wire::Result& result : reader.read()) {
      if (result.failure().empty() || result.superseded()) continue;
      ++found;
      const std::string key = likeness(result);
      if (places.size() < most_groups && places.emplace(key, places.size()).second) {
        failures.groups.push_back({{}, result});
      }
      const auto place = places.find(key);
      if (place == places.end()) {
        failures.others.add(result.index());
        continue;
      }
      FailureGroup& group = failures.groups[place->second];
      group.tasks.add(result.index());
      if (result.index() < group.example.index()) group.example = result;
    }
  }
  std::ranges::sort(failures.groups, {}, [](const auto& group) { return group.tasks.lowest(); });
  return failures;
}

std::string group_text(const wire::JobStatus& step, const FailureGroup& group) {
  const wire::Result& result = group.example;
  const std::int64_t number = task_number(step, result.index());
  const std::string whose = group.tasks.size() > 1 ? fmt::format(" (task {})", number) : "";
  std::set<std::string> workers;
  for (const std::string& worker : result.workers()) workers.insert(printable(worker));
  std::string details;
  if (!workers.empty()) details += fmt::format("tried on{}: {}\n", whose, fmt::join(workers, ", "));
  if (const std::string input = input_text(result); !input.empty()) {
    details += fmt::format("input{}: {}\n", whose, input);
  }
  const bool expired = result.cause() == wire::Result::EXPIRED;
  if (!result.error_tail().empty()) {
    details += fmt::format("end of the error output{}:\n{}", whose,
                           indented(error_end(step, result), "  | "));
  } else if (!expired && result.cause() != wire::Result::DISPUTED) {
    details += "it wrote no error output\n";
  }
  details += advice_for(result);
  if (!expired) details += fmt::format("`p2hp replay {} {}` runs it here\n", step.id(), number);
  return failure_headline(step, group.tasks, result) + "\n" + indented(details, "  ");
}

}  // namespace p2hp::cli
