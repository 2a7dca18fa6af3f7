#pragma once

#include <map>
#include <string>
#include <vector>

#include "tests/fixtures/pool.hpp"

namespace p2hp::test {

/// One object of a JSON report: its values as text, by paths such as "hardware/cores".
using Record = std::map<std::string, std::string>;

/// What the command prints with `--json`.
std::vector<Record> report(const Installation& home, const Words& command);

/// One value of each of its records.
Words column(const Installation& home, const Words& command, const std::string& field);

/// The record of `p2hp jobs` or `p2hp workers`; empty if there is none.
Record job_record(const Installation& home, const std::string& id);
Record worker_record(const Installation& home, const std::string& name);

/// Waits until the worker has the state, and says whether it did.
bool worker_becomes(const Installation& home, const std::string& name, const std::string& state);

/// Has the test fail unless the command ended with the status, no result and the words.
void check_error(const Finished& command, int status, const std::string& words);

}  // namespace p2hp::test
