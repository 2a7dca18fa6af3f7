#pragma once

#include <string>

#include "datapool/server/ledger/books.hpp"
#include "fdtp/schema/data.pb.h"

/// Who refers to which blob. That decides who may read it, and when it is collected: a digest
/// alone is not a permission.
namespace p2hp::datapool::references {

/// On whose account blobs are uploaded and read: a user's, or one job's by its workers.
struct Account {
  std::string owner;
  std::optional<JobId> job{};
};

/// Whether the blob is stored, and the account has uploaded it or refers to it already.
bool is_usable(Books& books, const Account& account, const Blob& blob);

bool are_usable(Books& books, const Account& account, const std::vector<Blob>& blobs);

/// Each throws unless the blob is usable.
void add_for_name(Books& books, const std::string& owner, const std::string& name,
                  const Blob& blob);
void add_for_job(Books& books, const Account& uploader, JobId job, const Blob& blob);

/// For what another job of the owner's refers to, whether or not the blob is still sound.
void share_with_job(Books& books, const std::string& owner, JobId job, const Digest& digest);

/// A checkpoint's references are its task's own, so that they can be dropped when it is replaced.
void add_for_checkpoint(Books& books, const Account& workers, TaskIndex task, const Digest& digest);
void drop_for_checkpoint(Books& books, const Account& workers, TaskIndex task,
                         const Digest& digest);

/// Lets the job's workers read a blob of its owner's, and keeps it meanwhile.
void lend(Books& books, const Account& workers, const Digest& digest);

void drop_for_name(Books& books, const std::string& owner, const std::string& name,
                   const Digest& digest);
void drop_for_job(Books& books, const std::string& owner, JobId job, const Digest& digest);

/// Throws unless the transfer is allowed. A put pins its blobs until they are referred to.
wire::SynAck authorise(Books& books, const Account& account, const wire::Syn& syn);
void record_upload(Books& books, const Account& account, const wire::Syn& syn);

/// Gives up the outputs that a removed job's workers uploaded and no result came for.
void release_pins(Books& books, JobId job);

/// On a disk that `stays_full`, uploads are given much less time.
void expire_pins(Books& books, bool stays_full);

/// Whether anything refers to the blob, or has pinned it.
bool is_kept(Books& books, const Digest& digest);

/// Has the blob collected unless it is kept.
void suspect(Books& books, const Digest& digest);

/// Removes some of the blobs that nothing refers to, and says whether there may be more. All
/// earlier transactions must be durable.
bool collect_garbage(Books& books);

}  // namespace p2hp::datapool::references
