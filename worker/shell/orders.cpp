#include "worker/shell/orders.hpp"

#include <sys/eventfd.h>

namespace p2hp::worker {

Orders::Orders() : bell_(checked(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "eventfd")) {}

void Orders::clear() {
  if (!any_.exchange(false)) return;
  const std::scoped_lock lock(mutex_);
  with_checkpoint_ = {};
  at_once_ = {};
}

void Orders::add(const RangeSet& tasks, Parting parting) {
  const std::scoped_lock lock(mutex_);
  (parting == Parting::at_once ? at_once_ : with_checkpoint_).add(tasks);
  any_ = true;
  ring();
}

std::optional<Parting> Orders::for_task(TaskIndex index) const {
  if (!any_) return std::nullopt;
  const std::scoped_lock lock(mutex_);
  if (at_once_.contains(index)) return Parting::at_once;
  if (with_checkpoint_.contains(index)) return Parting::with_checkpoint;
  return std::nullopt;
}

void Orders::ring() const {
  ::eventfd_write(bell(), 1);
}

void Orders::silence() const {
  eventfd_t rings = 0;
  ::eventfd_read(bell(), &rings);
}

}  // namespace p2hp::worker
