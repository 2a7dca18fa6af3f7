#include "monitor/job_file.hpp"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "fdtp/values/limits.hpp"
#include "fdtp/values/text.hpp"

namespace p2hp::monitor {
namespace {

Error invalid(const std::string& why) {
  return {ErrorCode::invalid, why};
}

std::string_view trimmed(std::string_view text) {
  const std::size_t first = std::min(text.find_first_not_of(" \t"), text.size());
  return text.substr(first, text.find_last_not_of(" \t") + 1 - first);
}

wire::Progression parse_progression(std::string_view text) {
  const std::size_t colon = text.find(':');
  const std::string_view span = trimmed(text.substr(0, colon));
  const std::size_t dash = span.find('-', 1);  // a dash in front is a minus sign
  const auto first = parse_number<std::int64_t>(trimmed(span.substr(0, dash)));
  const auto last =
      dash == span.npos ? first : parse_number<std::int64_t>(trimmed(span.substr(dash + 1)));
  const auto step =
      colon == text.npos ? 1 : parse_number<std::uint64_t>(trimmed(text.substr(colon + 1)));
  if (!first || !last || !step || *step == 0) {
    throw invalid(
        fmt::format("{} is not an array such as 1-1000, 0-100:5 or 1,4,7-9", in_quotes(text)));
  }
  if (*last < *first)
    throw invalid(fmt::format("the array {} ends before it starts", in_quotes(text)));
  const std::uint64_t steps = (std::uint64_t(*last) - std::uint64_t(*first)) / *step;
  if (steps >= limits::tasks_per_job) {
    throw invalid(fmt::format("a job has at most {} tasks", limits::tasks_per_job));
  }
  wire::Progression part;
  part.set_first(*first);
  part.set_step(*step);
  part.set_count(steps + 1);
  return part;
}

std::string text_in(const toml::node& value, std::string_view expected) {
  if (!value.is_string()) throw invalid(fmt::format("must be {}", expected));
  return value.as_string()->get();
}

std::vector<std::string> texts_in(const toml::node& value, std::string_view example) {
  const std::string expected = fmt::format("a list of strings, such as {}", example);
  if (!value.is_array()) throw invalid("must be " + expected);
  std::vector<std::string> texts;
  for (const toml::node& element : *value.as_array()) texts.push_back(text_in(element, expected));
  return texts;
}

using Reader = void (*)(const toml::node&, JobFile&);

const std::map<std::string_view, Reader> readers = {
    {"name", [](const toml::node& value, JobFile& job) { job.name = text_in(value, "a string"); }},
    {"command",
     [](const toml::node& value, JobFile& job) {
       job.command = texts_in(value, R"(["echo", "{}"])");
       if (job.command.empty()) throw invalid("must not be empty");
     }},
    {"array",
     [](const toml::node& value, JobFile& job) {
       const std::string text = text_in(value, R"(a string, such as "1-1000")");
       try {
         job.array = parse_array(text);
       } catch (const Error& error) {
         throw invalid(fmt::format("is wrong: {}", error.what()));
       }
     }},
    {"input",
     [](const toml::node& value, JobFile& job) {
       job.inputs = value.is_string() ? std::vector{text_in(value, "")}
                                      : texts_in(value, R"(["model.bin", "db/"])");
     }},
    {"retries",
     [](const toml::node& value, JobFile& job) {
       const std::int64_t retries = value.value_exact<std::int64_t>().value_or(-1);
       if (retries < 0 || retries > limits::retries) {
         throw invalid(fmt::format("must be a whole number from 0 to {}", limits::retries));
       }
       job.retries = static_cast<unsigned>(retries);
     }},
};

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == to[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replaced, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

std::string advice_for(std::string_view unknown) {
  std::vector<std::string_view> keys;
  for (const auto& [key, reader] : readers) keys.push_back(key);
  const auto distance = [&](std::string_view key) { return edit_distance(unknown, key); };
  const std::string_view nearest = *std::ranges::min_element(keys, {}, distance);
  if (distance(nearest) <= 2) return fmt::format("did you mean \"{}\"?", nearest);
  return fmt::format("the keys are {}", fmt::join(keys, ", "));
}

/// Keys count in any letter case; `seen` holds those that have been read.
void read_entry(std::string key, const toml::node& value, JobFile& job,
                std::set<std::string>& seen) {
  const std::string shown = in_quotes(key);
  std::ranges::transform(key, key.begin(),
                         [](unsigned char letter) { return std::tolower(letter); });
  const auto reader = readers.find(key);
  if (reader == readers.end())
    throw invalid(fmt::format("unknown key {}; {}", shown, advice_for(key)));
  if (!seen.insert(key).second) throw invalid(shown + " is given twice");
  try {
    reader->second(value, job);
  } catch (const Error& error) {
    throw invalid(shown + " " + error.what());
  }
}

toml::table parse_toml(std::string_view text, const std::string& source) {
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    throw invalid(fmt::format("{}:{}: {}", source, error.source().begin.line,
                              printable(error.description())));
  }
}

}  // namespace

Array parse_array(std::string_view text) {
  Array array;
  for (std::size_t start = 0; start <= text.size();) {
    const std::string_view part = text.substr(start, text.find(',', start) - start);
    *array.Add() = parse_progression(part);
    start += part.size() + 1;
  }
  return array;
}

JobFile parse_job_file(std::string_view text, const std::string& source) {
  JobFile job;
  std::set<std::string> seen;
  for (const auto& [key, value] : parse_toml(text, source)) {
    try {
      read_entry(std::string(key.str()), value, job, seen);
    } catch (const Error& error) {
      throw invalid(fmt::format("{}:{}: {}", source, key.source().begin.line, error.what()));
    }
  }
  if (job.command.empty()) {
    throw invalid(source + R"(: a JobFile needs a command, such as: command = ["echo", "{}"])");
  }
  return job;
}

JobFile read_job_file(const fs::path& path) {
  return parse_job_file(read_file(path, limits::job_file_bytes), printable(path.string()));
}

}  // namespace p2hp::monitor
