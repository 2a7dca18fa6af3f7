#include "worker/core/starter.hpp"

#include <algorithm>

#include "fdtp/schema/groups.hpp"

namespace p2hp::worker {
namespace {

/// A hurried process takes the side slot also when its turn has come, if the tasks in its way have
/// all run for so long.
constexpr Duration brief_task = 250ms;

}  // namespace

void Starter::start_tasks(Instant now, std::int64_t reading) {
  fill_slots(now, reading);
  fill_side_slot(now, reading);
}

/// No task passes one that waits for its slots; else a wide one might wait for ever.
void Starter::fill_slots(Instant now, std::int64_t reading) {
  const std::size_t kept = gangs_.seat([&](HeldJob& gang) { start_next(now, reading, gang); });
  const auto is_in_line = [](const HeldJob& job) {
    return job.queue().next() != nullptr && !job.queue().next()->task.out_of_turn() &&
           !job.is_gang();
  };
  const auto turn = [&](const auto& job) {
    return is_in_line(job.second) ? job.second.queue().next()->rank : Rank{.arrival = UINT64_MAX};
  };
  while (!jobs_.empty()) {
    HeldJob& job = std::ranges::min_element(jobs_, {}, turn)->second;
    if (!is_in_line(job) || !slots_.has_room_for(job.queue().next()->task, kept)) return;
    start_next(now, reading, job);
  }
}

void Starter::start_next(Instant now, std::int64_t reading, HeldJob& job) {
  const Rank rank = job.queue().next()->rank;
  const std::size_t places = slots_.size() / slots_.width_of(job.queue().next()->task);
  Batch batch{job.stay(), job.description(), job.take_batch(places, reading), clock_};
  pass_on_signals(job, slots_.start(now, std::move(batch), rank, random_() | 1));
}

void Starter::fill_side_slot(Instant now, std::int64_t reading) {
  for (auto& [id, job] : jobs_) {
    const TaskQueue::Queued* next = job.queue().next();
    if (next == nullptr || !job.is_group() || !side_.is_free()) continue;
    if (!next->task.out_of_turn()) {
      const std::vector<const SlotTable::Use*> busy = slots_.busy();
      if (!job.description()->spec().group().hurried() || busy.empty() ||
          slots_.time_of(*busy.back(), now) < brief_task) {
        continue;
      }
    }
    const std::string objection = side_.objection_to(now, job.description()->terms().owner());
    if (!objection.empty()) {
      job.fail_queued([&](TaskIndex index) { return not_started(index, objection); });
      continue;
    }
    side_.start(now, {job.stay(), job.description(), job.take_batch(1, reading), clock_},
                random_() | 1);
    pass_on_signals(job, slots_.side());
  }
}

/// A process that starts in a group that has been stopped is stopped too.
void Starter::pass_on_signals(const HeldJob& job, std::size_t slot) {
  for (const std::uint32_t signal : job.signals) pc_.signal(slot, int(signal));
}

}  // namespace p2hp::worker
