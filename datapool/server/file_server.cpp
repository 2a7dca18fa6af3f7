#include "datapool/server/file_server.hpp"

#include <fmt/format.h>
#include <sys/socket.h>

#include <algorithm>

#include "fdtp/transfer/data_channel.hpp"

namespace p2hp::datapool {
namespace {

/// A member gets a further one only while it has fewer than are free, so that some are always left
/// for others. A client that gets none is hung up on, and dials again after a pause.
constexpr std::size_t most_clients = 256;

class PeerFiles : public transfer::FileService {
 public:
  PeerFiles(Writer& writer, const BlobStore& blobs, SparseLog& log, Peer peer)
      : writer_(writer), blobs_(blobs), log_(log), peer_(std::move(peer)) {}

  std::vector<transfer::Outgoing> begin_get(const wire::Syn& syn) override {
    ask<wire::AuthoriseTransfer, wire::SynAck>(syn);
    getting_ = true;
    std::vector<transfer::Outgoing> files;
    for (const wire::Blob& wanted : syn.blobs()) {
      const Blob blob = from_wire(wanted);
      if (!blobs_.has(blob)) {
        throw Error(
            ErrorCode::corrupt,
            fmt::format("the Datapool's copy of the file {} was damaged or removed; putting "
                        "the same content again mends it",
                        blob.digest.hex()));
      }
      files.push_back({blob, blobs_.path_of(blob.digest)});
    }
    return files;
  }

  Blob look_up(const wire::Syn& syn) override {
    return from_wire(ask<wire::AuthoriseTransfer, wire::SynAck>(syn).named());
  }

  Upload begin_put(const wire::Syn& syn) override {
    getting_ = false;
    const wire::SynAck verdict = authorise_put(syn);
    Upload upload{.skipped = {verdict.skipped().begin(), verdict.skipped().end()}};
    for (const wire::Blob& blob : syn.blobs()) {
      upload.files.push_back(blobs_.incoming(from_wire(blob), peer_.name));
    }
    return upload;
  }

  void end_put(const wire::Syn& syn) override { ask<wire::RecordUpload, wire::Done>(syn); }

  void failed(const wire::Syn& syn, const Error& why) override {
    if (why.retryable()) return;
    log_.write(Clock::now(), fmt::format("a transfer of the {} {} failed: {}",
                                         role_name(peer_.role), peer_.name, why.what()));
    if (syn.put() && why.code() == ErrorCode::failed)
      remove_partials(syn);  // they may fill the disk
    if (!std::exchange(getting_, false) || why.code() != ErrorCode::corrupt) return;
    // The fault may be ours. A damaged file is removed, so that the next put of it is not skipped.
    for (const wire::Blob& blob : syn.blobs()) {
      const Digest digest = from_wire(blob).digest;
      if (!blobs_.verify(digest))
        writer_.note("the file " + digest.hex() + " is damaged or missing");
    }
  }

 private:
  /// What an earlier try left may be just what takes the room, and then the upload starts again.
  wire::SynAck authorise_put(const wire::Syn& syn) {
    try {
      return ask<wire::AuthoriseTransfer, wire::SynAck>(syn);
    } catch (const Error& refusal) {
      if (refusal.code() != ErrorCode::failed || !remove_partials(syn)) throw;
    }
    return ask<wire::AuthoriseTransfer, wire::SynAck>(syn);
  }

  /// Says whether there were any.
  bool remove_partials(const wire::Syn& syn) const {
    bool any = false;
    for (const wire::Blob& blob : syn.blobs()) {
      any = fs::remove(blobs_.incoming(from_wire(blob), peer_.name).partial) || any;
    }
    return any;
  }

  template <typename Question, typename Answer>
  Answer ask(const wire::Syn& syn) {
    Question question;
    *question.mutable_syn() = syn;
    return unwrap<Answer>(writer_.ask(on_behalf_of(peer_, wrap(std::move(question)))));
  }

  Writer& writer_;
  const BlobStore& blobs_;
  SparseLog& log_;
  Peer peer_;
  bool getting_ = false;
};

}  // namespace

FileServer::FileServer(Network& network, Writer& writer, const BlobStore& blobs)
    : writer_(writer),
      blobs_(blobs),
      log_([&writer](const std::string& line) { writer.note(line); }) {
  network.serve_data(
      wire::DATAPOOL, [this](TlsStream stream) { take(std::move(stream)); },
      [this](const std::string& member) { cut(member); });
}

void FileServer::take(TlsStream stream) {
  clients_.remove_if([](const Client& client) { return client.gone.load(); });
  const std::string member = stream.peer().name;
  const std::size_t own = std::ranges::count(clients_, member, &Client::member);
  if (own >= most_clients - clients_.size()) return;
  Client& client = clients_.emplace_back();
  client.member = member;
  client.socket = stream.socket();
  client.thread = std::jthread(
      [this, &client](const std::stop_token& stop, TlsStream owned) {
        serve(client, std::move(owned), stop);
        client.gone = true;
      },
      std::move(stream));
}

void FileServer::serve(Client& client, TlsStream stream, const std::stop_token& stop) {
  PeerFiles files(writer_, blobs_, log_, stream.peer());
  transfer::DataChannel channel(std::move(stream), transfer::Side::server, stop);
  try {
    while (channel.is_usable()) channel.serve_one(files);
  } catch (const std::exception& error) {
    log_.write(Clock::now(), error.what());
  }
  const std::scoped_lock lock(client.mutex);
  client.socket = -1;
}

void FileServer::cut(const std::string& member) {
  for (Client& client : clients_) {
    const std::scoped_lock lock(client.mutex);
    if (client.member == member && client.socket >= 0) ::shutdown(client.socket, SHUT_RDWR);
  }
}

}  // namespace p2hp::datapool
