#pragma once

namespace p2hp::worker {

/// From now on the calling thread, and all that it starts, gets only CPU and disk time that nobody
/// else wants. Returns false, with `errno` set, if the system refuses. It allocates nothing.
bool give_thread_idle_priority() noexcept;

}  // namespace p2hp::worker
