#pragma once

#include <functional>
#include <set>

#include "datapool/server/store/store.hpp"
#include "fdtp/values/digest.hpp"

/// All records of a store in one file that needs no database to read: in the order of the keys, a
/// frame with the key and a frame with the value. Both functions return the blobs that the records
/// refer to.
namespace p2hp::datapool {

/// Does not sync. Throws if the file exists, or would be longer than `most_bytes`.
std::set<Digest> write_record_file(Store& store, const fs::path& path,
                                   std::uint64_t most_bytes = UINT64_MAX);

std::set<Digest> read_record_file(
    const fs::path& path,
    const std::function<void(std::string_view key, std::string_view value)>& take);

}  // namespace p2hp::datapool
