#include "worker/shell/table_hall.hpp"

#include <unistd.h>

#include <algorithm>

#include "fdtp/values/frames.hpp"

namespace p2hp::worker {
namespace {

using table::Answer;
using Kind = table::Taker::Kind;

constexpr std::size_t most_load = 64 * limits::mebibyte;

/// A call has at least 18 bytes in its frame, and takes about 512 more while it is carried out.
std::size_t load_of(std::size_t frame_bytes) {
  return frame_bytes + 512 * std::min(frame_bytes / 18, table::calls_per_batch);
}

bool is_checked(const wire::JobSpec& spec) {
  return spec.checking().agree() > 1 || spec.checking().repeatable();
}

Error no_task() {
  return {ErrorCode::stale, "only a task that is running in this slot can use the table"};
}

}  // namespace

TableHall::TableHall(TableDesk& desk, TableDesk::Door door)
    : desk_(desk),
      door_(std::move(door)),
      knocked_(desk.loop(), door_->knocks.get(), [this] { answer_knocks(); }) {
  knocked_.await_readable();
}

void TableHall::answer_knocks() {
  std::array<char, 8> knocks{};
  const ssize_t count = ::read(door_->knocks.get(), knocks.data(), knocks.size());
  for (ssize_t i = 0; i < count; ++i) {
    std::string number;
    append_big_endian<4>(number, knocks[i] == table::door::knock ? admit_guest() : 0);
    if (::write(door_->numbers.get(), number.data(), number.size()) < 0) break;  // nobody reads
  }
  knocked_.await_readable();
}

TableHall::Number TableHall::admit_guest() {
  if (guests_.size() >= table::conversations_per_slot) {
    // It may have been killed after its knock.
    const auto silent = std::ranges::find_if(
        guests_, [](const auto& guest) { return !guest.second.pipes->has_begun(); });
    if (silent == guests_.end() || last_number_ - silent->first < 2 * guests_.size()) {
      ++last_number_;
      return 0;
    }
    dismiss(silent->first);
  }
  const Number number = ++last_number_;
  if (number == 0 || guests_.contains(number)) return 0;
  Guest& guest = guests_[number];
  TablePipes::Events events{
      .announced =
          [this, &guest, number](std::size_t bytes) {
            guest.frame_bytes = bytes;
            announced_.push_back(number);
            let_batches_in();
          },
      .asked = [this, &guest](table::Batch&& batch) { serve(guest, std::move(batch)); },
      .answered = [this, &guest] { unload(guest); },
      .ended = [this, number] { dismiss(number); }};
  try {
    guest.pipes.emplace(desk_.loop(), door_->folder, number, std::move(events));
    return number;
  } catch (const Error&) {  // out of descriptors, or the folder has gone
    guests_.erase(number);
    return 0;
  }
}

void TableHall::let_batches_in() {
  for (; !announced_.empty() && load_ < most_load; announced_.pop_front()) {
    Guest& guest = guests_.at(announced_.front());
    load_ += guest.load = load_of(guest.frame_bytes);
    guest.pipes->go_on();
  }
}

void TableHall::serve(Guest& guest, table::Batch&& batch) {
  const auto takes = [](const table::Call& call) { return call.verb == table::Verb::take; };
  const bool is_unnamed = batch.task == table::present_task;
  // The slot learns of a subtask's end a little late, so it might name the wrong one.
  if (is_unnamed && door_->job->spec().warm() && std::ranges::any_of(batch.calls, takes)) {
    return refuse(guest, batch.calls.size(),
                  {ErrorCode::invalid, "a subtask program takes values with Subtask::table()"});
  }
  std::unique_lock lock(door_->mutex);
  if (door_->ended_with_takes) end_attempt(*std::exchange(door_->ended_with_takes, {}));
  if (!door_->present) return refuse(guest, batch.calls.size(), no_task());
  if (!is_unnamed && batch.task != *door_->present) {
    door_->is_awaited = true;
    guest.early = std::move(batch);
    return;
  }
  if (!taker_) begin_attempt(*door_->present);
  lock.unlock();
  const auto admit = [this, &guest](std::size_t bytes) {
    if (guest.answer_bytes > 0 && answer_bytes_ + bytes > table::bytes_in_answers) return false;
    guest.answer_bytes += bytes;
    answer_bytes_ += bytes;
    return true;
  };
  table::Client& table = client();
  if (!guest.visit) guest.visit = std::make_shared<table::Visit>(table, taker_, admit);
  guest.open_calls = batch.calls.size();
  for (std::size_t i = 0; i < batch.calls.size(); ++i) {
    if (batch.calls[i].verb == table::Verb::keep) guest.keeps.push_back(i);
  }
  guest.visit->run(Clock::now(), std::move(batch.calls),
                   [this, &guest](std::vector<Answer>&& answers) { finish(guest, answers); });
}

/// Under the door's lock.
void TableHall::begin_attempt(TaskIndex task) {
  const wire::JobDescription& job = *door_->job;
  if (!space_) space_ = std::make_shared<table::Space>(JobId{job.job()}, job.ticket());
  const bool is_recorded = desk_.options().unsettled != nullptr;
  const Kind kind = is_checked(job.spec())               ? Kind::checked
                    : job.spec().trial() || !is_recorded ? Kind::rehearsal
                                                         : Kind::attempt;
  taker_ = client().new_taker(kind, space_, is_recorded ? space_->job() : JobId(), task);
  door_->taker = taker_->name.id();
}

void TableHall::end_attempt(bool with_takes) {
  for (auto& [number, guest] : guests_) {
    if (guest.visit) std::exchange(guest.visit, {})->close();
    guest.keeps.clear();
    if (guest.open_calls > 0) refuse(guest, std::exchange(guest.open_calls, 0), no_task());
  }
  table::Client& table = client();
  with_takes ? desk_.await_record(std::move(taker_)) : table.claims.leave(taker_);
  taker_.reset();
}

void TableHall::catch_up() {
  {
    const std::scoped_lock lock(door_->mutex);
    if (door_->ended_with_takes) end_attempt(*std::exchange(door_->ended_with_takes, {}));
  }
  for (auto& [number, guest] : guests_) {
    if (guest.early) serve(guest, std::move(*std::exchange(guest.early, {})));
  }
}

void TableHall::finish(Guest& guest, const std::vector<Answer>& answers) {
  guest.open_calls = 0;
  for (const std::size_t position : std::exchange(guest.keeps, {})) {
    if (answers[position].outcome != table::Outcome::done || taker_->kind != Kind::attempt)
      continue;
    const std::scoped_lock lock(door_->mutex);
    if (door_->taker == taker_->name.id()) door_->kept.add(answers[position].number);
  }
  send(guest, answers);
}

void TableHall::refuse(Guest& guest, std::size_t calls, const Error& why) {
  send(guest, std::vector(calls, Answer::of(why)));
}

void TableHall::send(Guest& guest, const std::vector<Answer>& answers) {
  std::string frame;
  table::append(frame, answers);
  const auto& charge = desk_.options().charge;
  const Instant paid = charge ? charge(guest.frame_bytes + frame.size()) : Instant();
  guest.pipes->answer(std::move(frame), paid);
}

void TableHall::unload(Guest& guest) {
  load_ -= std::exchange(guest.load, 0);
  answer_bytes_ -= std::exchange(guest.answer_bytes, 0);
  let_batches_in();
}

void TableHall::dismiss(Number number) {
  Guest& guest = guests_.at(number);
  if (guest.visit) {
    guest.visit->close();
    client();  // which has it advance, and so send what the closing has left
  }
  std::erase(announced_, number);
  unload(guest);
  guests_.erase(number);
}

void TableHall::close() {
  catch_up();
  while (!guests_.empty()) dismiss(guests_.begin()->first);
}

}  // namespace p2hp::worker
