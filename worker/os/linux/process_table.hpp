#pragma once

#include <sys/types.h>

#include <cstdint>
#include <initializer_list>
#include <string>
#include <vector>

/// Reading /proc, where any process may end at any moment.
namespace p2hp::worker {

/// With a slash at its end.
std::string folder_of(pid_t process);

/// Empty if its process has gone.
std::string read_table(const std::string& path);

/// The entries of a folder whose names are numbers. None if its process has gone.
std::vector<int> numbers_in(const std::string& folder);

/// The sum of the numbers that follow the keys.
std::uint64_t sum_of(const std::string& table, std::initializer_list<std::string_view> keys);

/// The descendants of the calling process, parents first. In a launcher they are its task.
std::vector<pid_t> descendants();

}  // namespace p2hp::worker
