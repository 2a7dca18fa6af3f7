#include "apps/p2hp/each/answers.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "apps/p2hp/follow/wording.hpp"
#include "apps/p2hp/output/harmless.hpp"
#include "apps/p2hp/output/report.hpp"
#include "fdtp/schema/groups.hpp"
#include "fdtp/values/limits.hpp"
#include "fdtp/values/text.hpp"

namespace p2hp::cli {
namespace {

constexpr std::size_t piece_bytes = 256 * limits::kibibyte;
/// Of one stream, in JSON.
constexpr std::size_t most_json_bytes = 16 * limits::mebibyte;

/// Writes every line of a stream after the prefix, and ends the last.
void print_stream(int to, const std::string& prefix, const std::string& text,
                  const fs::path& file) {
  bool in_a_line = false;
  const auto print = [&](std::string_view piece) {
    std::string lines;
    for (const char letter : harmless(piece)) {
      if (!in_a_line) lines += prefix;
      in_a_line = (lines += letter).back() != '\n';
    }
    write_all(to, lines);
  };
  if (file.empty()) {
    print(text);
  } else {
    const Descriptor source = open_file(file, O_RDONLY);
    std::string rest;
    std::string buffer(piece_bytes, '\0');
    while (const std::size_t size = read_some(source.get(), buffer)) {
      std::string piece = rest + buffer.substr(0, size);
      rest = take_unfinished_end(piece);
      print(piece);
    }
    print(rest);
  }
  if (in_a_line) write_all(to, "\n");
}

void print(const Answer& answer, const std::string& prefix) {
  print_stream(STDOUT_FILENO, prefix, answer.result.output(), answer.output_file);
  print_stream(STDERR_FILENO, prefix, answer.result.error_tail(), answer.error_file);
}

bool has_answered(const wire::Result& result) {
  return result.failure().empty() ||
         (result.cause() != wire::Result::NOT_STARTED && result.cause() != wire::Result::LOST);
}

std::vector<std::string> workers_of(const std::vector<const Answer*>& answers) {
  std::vector<std::string> names;
  for (const Answer* answer : answers) names.push_back(answer->worker);
  return names;
}

void add_stream(Json& json, const std::string& name, std::string text, const fs::path& file) {
  if (!file.empty()) {
    text.resize(std::min<std::uint64_t>(fs::file_size(file), most_json_bytes));
    text.resize(read_some(open_file(file, O_RDONLY).get(), text));
    if (text.size() < fs::file_size(file)) json[name + "_cut"] = true;
  }
  json[name] = std::move(text);
}

void add_details(Json& json, const wire::ToolAnswer& details) {
  if (details.has_change()) {
    const wire::ToolAnswer::Change& change = details.change();
    json.update({{"sent_files", change.sent_files()},
                 {"sent_bytes", change.sent_bytes()},
                 {"copied_files", change.copied_files()},
                 {"unchanged_files", change.unchanged_files()},
                 {"removed_files", change.removed_files()}});
  }
  for (const wire::ToolAnswer::Task& task : details.tasks()) {
    json["tasks"].push_back({{"job", task.job()},
                             {"task", task.number()},
                             {"process_group", task.group()},
                             {"seconds", double(task.millis()) / 1000},
                             {"slots", task.slots()},
                             {"memory_bytes", task.memory_bytes()},
                             {"command", task.command()}});
  }
  for (const wire::File& entry : details.entries()) {
    json["entries"].push_back({{"path", entry.path()},
                               {"kind", entry.kind() == wire::File::FOLDER ? "folder" : "file"},
                               {"bytes", entry.blob().size()}});
  }
}

void add_answer(Json& json, const Answer& answer) {
  const wire::Result& result = answer.result;
  const bool is_ok = result.failure().empty();
  json["ok"] = is_ok;
  json["answered"] = has_answered(result);
  json["exit_status"] = is_ok || result.exit_status() != 0 ? Json(result.exit_status()) : Json();
  json["signal"] = result.signal() != 0 ? Json(signal_name(int(result.signal()))) : Json();
  json["failure"] = result.failure();
  add_stream(json, "output", result.output(), answer.output_file);
  add_stream(json, "error_output", result.error_tail(), answer.error_file);
  if (answer.details) add_details(json, *answer.details);
}

}  // namespace

AnswerPrinter::AnswerPrinter(const EachFlags& flags) : groups_(flags.group), json_(flags.json) {}

AnswerPrinter::~AnswerPrinter() {
  std::error_code goes_with_the_session;
  for (const auto& [name, kept] : kept_files_) fs::remove(kept, goes_with_the_session);
}

void AnswerPrinter::add(std::vector<Answer>&& answers) {
  const bool waits = groups_ || json_ || Clock::now() < in_order_until_;
  for (Answer& answer : answers) {
    ++count_;
    if (!has_answered(answer.result)) ++unanswered_;
    if (!answer.result.failure().empty())
      failures_[answer.result.failure()].push_back(answer.worker);
    if (waits) keep_files(answer);
    waiting_.push_back(std::move(answer));
  }
  if (!waits) print_waiting();
}

void AnswerPrinter::keep_files(Answer& answer) {
  for (fs::path* file : {&answer.output_file, &answer.error_file}) {
    if (file->empty()) continue;
    const auto [entry, is_new] = kept_files_.try_emplace(*file, fs::path(*file) += ".kept");
    if (is_new) fs::create_hard_link(*file, entry->second);
    *file = entry->second;
  }
}

void AnswerPrinter::print_waiting() {
  std::ranges::sort(waiting_, comes_before, &Answer::worker);
  for (const Answer& answer : std::exchange(waiting_, {})) print(answer, answer.worker + ": ");
}

/// Of equal answers if they are to be grouped, and else of one each.
std::vector<std::vector<const Answer*>> AnswerPrinter::classes() const {
  using Text = std::string_view;
  std::vector<std::vector<const Answer*>> classes;
  std::map<std::tuple<Text, Text, Text, Text, Text>, std::size_t> places;
  for (const Answer& answer : waiting_) {
    const wire::Result& result = answer.result;
    const auto [place, is_new] =
        places.try_emplace({result.output(), result.large_output().digest(), result.error_tail(),
                            result.large_error().digest(), result.failure()},
                           classes.size());
    (is_new || !groups_ ? classes.emplace_back() : classes[place->second]).push_back(&answer);
  }
  return classes;
}

void AnswerPrinter::print_grouped() const {
  for (const std::vector<const Answer*>& equal : classes()) {
    const wire::Result& result = equal[0]->result;
    if (!has_answered(result)) continue;
    const std::string names = fmt::to_string(fmt::join(workers_of(equal), ", "));
    const std::string failure = result.failure().empty() ? "" : ", " + printable(result.failure());
    write_all(STDOUT_FILENO,
              fmt::format("{} ({}{}):\n", names, counted(equal.size(), "worker"), failure));
    print(*equal[0], "  ");
  }
}

void AnswerPrinter::print_as_json() const {
  std::string before = "[\n";
  for (const std::vector<const Answer*>& equal : classes()) {
    Json json = groups_ ? Json{{"workers", workers_of(equal)}} : Json{{"worker", equal[0]->worker}};
    add_answer(json, *equal[0]);
    std::string text = std::exchange(before, ",\n") + indented(json_text(json), "  ");
    text.pop_back();
    write_all(STDOUT_FILENO, text);
  }
  write_all(STDOUT_FILENO, "\n]\n");
}

void AnswerPrinter::print_failures() const {
  std::size_t failed = 0;
  std::map<std::string, std::string, decltype(&comes_before)> lines(comes_before);
  for (auto [failure, workers] : failures_) {
    failed += workers.size();
    std::ranges::sort(workers, comes_before);
    lines[workers[0]] += fmt::format("  {}: {}\n", fmt::join(workers, ", "), printable(failure));
  }
  std::vector<std::string> counts;
  if (failed > unanswered_) counts.push_back(fmt::format("{} failed", failed - unanswered_));
  if (unanswered_ > 0) counts.push_back(fmt::format("{} did not answer", unanswered_));
  fmt::print(stderr, "error: of {}, {}\n", counted(count_, "worker"), fmt::join(counts, " and "));
  for (const auto& [first, line] : lines) fmt::print(stderr, "{}", line);
}

int AnswerPrinter::finish() {
  std::ranges::sort(waiting_, comes_before, &Answer::worker);
  json_ ? print_as_json() : groups_ ? print_grouped() : print_waiting();
  if (failures_.empty()) return 0;
  print_failures();
  return 1;
}

}  // namespace p2hp::cli
