#include "apps/p2hp/follow/printer.hpp"

#include <fcntl.h>

namespace p2hp::cli {

Printer::Printer(datapool::Session& session, datapool::ResultReader& reader, Console& console,
                 const wire::JobStatus& step)
    : reader_(reader),
      console_(console),
      step_(step),
      order_([&session] { return session.scratch(); }) {}

void Printer::add(std::vector<wire::Result>&& page) {
  for (wire::Result& result : page) order_.add(std::move(result));
  print_those_in_order();
}

void Printer::withdraw(const RangeSet& tasks) {
  tasks.for_each([this](TaskIndex task) {
    if (order_.drop(task)) return;
    tally_.withdraw(task);
    past_their_turn_.add(task);
    if (printed_.contains(task)) misprinted_.add(task);
  });
}

void Printer::finish() {
  order_.skip_gaps();
  print_those_in_order();
}

void Printer::print_those_in_order() {
  for (std::vector<wire::Result> batch; !(batch = order_.take()).empty(); flush()) {
    for (std::span<wire::Result> rest = batch; !rest.empty();) {
      rest = reader_.deliver_some(
          rest, [this](const auto& result, const auto& file) { print(result, file); });
    }
  }
}

void Printer::print(const wire::Result& result, const fs::path& large_output) {
  tally_.add(result);
  const bool has_output = !result.output().empty() || !large_output.empty();
  if (has_output && past_their_turn_.contains(result.index())) {
    misprinted_.add(result.index());
  } else if (has_output) {
    printed_.add(result.index());
    unwritten_ += result.output();
    if (!large_output.empty()) copy_out(large_output);
  }
  if (result.failure().empty() && result.error_tail().empty()) return;
  if (result.cause() == wire::Result::EXPIRED) return;  // they are listed at the end
  flush();
  console_.say(result.failure().empty() ? error_end(step_, result) : failures_.tell(step_, result));
}

void Printer::copy_out(const fs::path& path) {
  flush();
  const Descriptor file = open_file(path, O_RDONLY);
  std::vector<char> buffer(transfer::chunk_size);
  while (const std::size_t size = read_some(file.get(), buffer))
    console_.out({buffer.data(), size});
}

void Printer::flush() {
  console_.out(unwritten_);
  unwritten_.clear();
}

}  // namespace p2hp::cli
