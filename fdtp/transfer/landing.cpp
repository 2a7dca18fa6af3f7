#include "fdtp/transfer/landing.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "fdtp/transfer/trailing_hasher.hpp"
#include "fdtp/values/limits.hpp"

namespace p2hp::transfer {
namespace {

/// A shorter file is sent again from its start.
constexpr std::uint64_t least_resumable = limits::mebibyte;
constexpr std::uint64_t least_hashed_aside = 16 * limits::mebibyte;
constexpr std::uint64_t write_back_interval = 8 * limits::mebibyte;

/// For more files than this, one sync of the file system is cheaper than one of each.
constexpr std::size_t most_separate_syncs = 16;

Descriptor open_partial(const Incoming& file, int flags) {
  return open_file(file.partial, O_WRONLY | O_CREAT | O_NOFOLLOW | flags,
                   file.executable ? 0777 : 0666);
}

}  // namespace

void move_into_place(const fs::path& from, const fs::path& to) {
  if (::rename(from.c_str(), to.c_str()) == 0) return;
  std::error_code reported_below;
  if (errno == ENOENT) fs::create_directories(to.parent_path(), reported_below);
  checked(::rename(from.c_str(), to.c_str()), "cannot write " + to.string());
}

Landing::Landing(std::vector<Incoming> files, Durability durability) : durability_(durability) {
  const std::string unique = "." + to_hex(random_secret(6)) + "-";
  files_.reserve(files.size());
  for (Incoming& file : files) {
    Entry& entry = files_.emplace_back(Entry{std::move(file)});
    entry.resumable = entry.file.blob.size >= least_resumable;
    if (!entry.resumable) {
      entry.file.partial += unique + std::to_string(files_.size());
    } else if (fs::exists(entry.file.partial)) {
      claim(entry);
      const auto size = static_cast<std::uint64_t>(::lseek(entry.claim.get(), 0, SEEK_END));
      if (entry.claim && size <= entry.file.blob.size) entry.offset = size;
    }
  }
}

Landing::~Landing() {
  for (const Entry& entry : files_) {
    if (entry.begun && !entry.resumable) ::unlink(entry.file.partial.c_str());
  }
}

void Landing::claim(Entry& entry) {
  entry.claim = open_partial(entry.file, 0);
  const bool ours = ::flock(entry.claim.get(), LOCK_EX | LOCK_NB) == 0 &&
                    is_named(entry.claim.get(), entry.file.partial);
  if (ours) return;
  // An upload that has stalled holds its file until it times out; its repeat then resumes there.
  const auto is_twin = [&](const Entry& other) {
    return &other != &entry && other.claim && other.file.partial == entry.file.partial;
  };
  if (durability_ == Durability::synced && std::ranges::none_of(files_, is_twin)) {
    entry.claim.close();
    throw Error(ErrorCode::unavailable, "another upload of the same file is under way");
  }
  entry.file.partial += "." + to_hex(random_secret(6));
  entry.resumable = false;
  entry.claim.close();
}

void Landing::begin(std::size_t position) {
  if (position >= files_.size() || files_[position].begun || files_[position].skipped) {
    throw Error(ErrorCode::protocol, "a file was sent that was not asked for");
  }
  current_ = &files_[position];
  current_->begun = true;
  if (current_->resumable && !current_->claim) claim(*current_);
  output_ = open_partial(current_->file, O_APPEND);
  // Not by O_TRUNC: ext4 writes a file that was truncated, even an empty one, out when it is
  // closed.
  if (current_->offset == 0 && current_->claim && ::lseek(output_.get(), 0, SEEK_END) > 0)
    checked(::ftruncate(output_.get(), 0), "cannot write " + current_->file.partial.string());
  written_ = current_->offset;
  if (written_ == 0 && current_->file.blob.size >= least_hashed_aside)
    trailing_ = std::make_unique<TrailingHasher>(current_->file.partial);
}

void Landing::append(std::string_view bytes) {
  if (bytes.size() > current_->file.blob.size - written_) reject(*current_);
  try {
    write_all(output_.get(), bytes);
  } catch (const Error& error) {
    throw Error(error.code(), current_->file.target.string() + ": " + error.what());
  }
  const std::uint64_t before = std::exchange(written_, written_ + bytes.size());
  if (current_->offset == 0) trailing_ ? trailing_->advance(written_) : hasher_.add(bytes);
  // Starts the disk early, so that the sync has little left to do.
  if (durability_ == Durability::synced &&
      before / write_back_interval != written_ / write_back_interval) {
    ::sync_file_range(output_.get(), 0, 0, SYNC_FILE_RANGE_WRITE);
  }
}

void Landing::finish() {
  output_.close();
  if (written_ != current_->file.blob.size) reject(*current_);
  const Digest digest = trailing_ ? std::exchange(trailing_, {})->finish() : hasher_.finish();
  if (current_->offset == 0 && digest != current_->file.blob.digest) reject(*current_);
  current_->finished = true;
}

void Landing::reject(Entry& entry) {
  ::unlink(entry.file.partial.c_str());
  throw Error(ErrorCode::corrupt, "the bytes received for " + entry.file.blob.digest.hex() +
                                      " do not match that digest, so their source is damaged or "
                                      "has changed; put the same content again");
}

void Landing::sync(const std::vector<fs::path>& paths) const {
  if (durability_ == Durability::unsynced) return;
  if (paths.size() > most_separate_syncs) {
    checked(::syncfs(open_file(paths[0], O_RDONLY).get()), "cannot sync");
    return;
  }
  for (const fs::path& path : paths)
    checked(::fsync(open_file(path, O_RDONLY).get()), "cannot sync");
}

std::size_t Landing::settle() {
  std::vector<fs::path> finished;
  bool damaged = false;
  for (const Entry& entry : files_) {
    if (!entry.finished) continue;
    finished.push_back(entry.file.partial);
    // A resumed file is read back whole: what an earlier transfer left is not trusted.
    if (entry.offset == 0 || Blob::of_file(entry.file.partial) == entry.file.blob) continue;
    fs::remove(entry.file.partial);
    damaged = true;
  }
  if (damaged) {
    // A power cut is enough for this, so the sender is not blamed and the request may be repeated.
    throw Error(ErrorCode::unavailable, "what an earlier transfer left of a file was damaged");
  }
  sync(finished);
  std::set<fs::path> folders;
  for (Entry& entry : files_) {
    if (!entry.finished) continue;
    move_into_place(entry.file.partial, entry.file.target);
    entry.begun = entry.finished = false;
    folders.insert(entry.file.target.parent_path());
  }
  sync({folders.begin(), folders.end()});
  return finished.size();
}

}  // namespace p2hp::transfer
