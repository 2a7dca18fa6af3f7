#include "worker/os/linux/system_v.hpp"

#include <sys/msg.h>
#include <sys/sem.h>
#include <sys/shm.h>
#include <unistd.h>

namespace p2hp::worker {
namespace {

/// About what the kernel spends on a semaphore, or on a message beside its text.
constexpr std::uint64_t bytes_per_item = 64;

/// Anywhere else, the objects are those of the PC's owner.
bool has_own_namespace() {
  static const bool has = ::getpid() == 1 && ::getppid() == 0;
  return has;
}

/// Each "last" is the highest place in use in the kernel's table.
struct Tables {
  shm_info memory{};
  msginfo queues{};
  seminfo semaphores{};
  int last_memory = ::shmctl(0, SHM_INFO, reinterpret_cast<shmid_ds*>(&memory));
  int last_queue = ::msgctl(0, MSG_INFO, reinterpret_cast<msqid_ds*>(&queues));
  int last_semaphores = ::semctl(0, 0, SEM_INFO, &semaphores);
};

}  // namespace

std::uint64_t system_v_bytes() {
  if (!has_own_namespace()) return 0;
  const Tables tables;
  const auto items = static_cast<std::uint64_t>(tables.queues.msgmap) + tables.semaphores.semaem;
  return (tables.memory.shm_rss + tables.memory.shm_swp) * ::getpagesize() + tables.queues.msgtql +
         items * bytes_per_item;
}

// An empty place gives the id -1, whose removal fails harmlessly.
void remove_system_v_objects() {
  if (!has_own_namespace()) return;
  const Tables tables;
  for (int place = 0; tables.memory.used_ids > 0 && place <= tables.last_memory; ++place) {
    shmid_ds status{};
    ::shmctl(::shmctl(place, SHM_STAT_ANY, &status), IPC_RMID, nullptr);
  }
  for (int place = 0; tables.queues.msgpool > 0 && place <= tables.last_queue; ++place) {
    msqid_ds status{};
    ::msgctl(::msgctl(place, MSG_STAT_ANY, &status), IPC_RMID, nullptr);
  }
  for (int place = 0; tables.semaphores.semusz > 0 && place <= tables.last_semaphores; ++place) {
    semid_ds status{};
    ::semctl(::semctl(place, 0, SEM_STAT_ANY, &status), 0, IPC_RMID);
  }
}

}  // namespace p2hp::worker
