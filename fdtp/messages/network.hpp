#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <thread>
#include <unordered_map>

#include "fdtp/messages/connection.hpp"
#include "fdtp/messages/core.hpp"
#include "fdtp/tls/context.hpp"

namespace p2hp {

class Reception;

/// Must be safe to call from any thread.
using Log = std::function<void(const LogLine&)>;

/// All message channels of one process, for all its roles, on the event loop. A link between two
/// roles of the process that hosts the Datapool passes messages in memory. Whenever the Datapool
/// names members as revoked, in a message that comes or goes, all their connections are cut.
class Network {
 public:
  /// One role's side of the network.
  class Port : public Outbox {
   public:
    /// Registers the role. If it `listens`, others may dial it. A role may have a port for each
    /// channel of messages; monitors, and the Datapool by all but its sites, are always dialled on
    /// their usual one.
    Port(Network& network, wire::Role role, bool listens,
         Service::Channel channel = Service::Channel::messages);
    /// Only when the event loop has stopped for good.
    ~Port() override = default;

    LinkId dial(wire::Role role, const Addresses& addresses) final;
    void send(LinkId link, wire::Message&& message) final;
    void close(LinkId link, const std::optional<Error>& reason) final;
    void note(const std::string& text) final;
    void log(LogLevel level, const std::string& text) final;

    /// Stops or resumes reading from a link.
    void set_paused(LinkId link, bool paused);

    const Peer& member() const { return member_; }

   protected:
    virtual void on_message(const Link& from, wire::Message&& message) = 0;
    virtual void on_link_lost(LinkId link, const Error& why) = 0;

   private:
    friend Network;
    Network& network_;
    Peer member_;
    Service::Channel channel_;
  };

  /// `pool` is where the Datapool listens.
  Network(EventLoop& loop, TlsContext& tls, Addresses pool, Log log);
  ~Network();

  void listen(Descriptor listener);

  /// Hands the role's data channels over, after their handshake. `cut` is to end those of a member.
  void serve_data(wire::Role role, std::function<void(TlsStream)> take,
                  std::function<void(const std::string& member)> cut = {});

  /// Hands over, after their handshake, the connections that ask for HTTP or for no protocol.
  void serve_https(std::function<void(TlsStream)> take);

  /// Hands over, after their handshake, members' connections to the dispatcher's relay.
  void serve_relay(std::function<void(TlsStream)> take);

  /// Hands over the channels on which other sites move files.
  void serve_site_files(std::function<void(TlsStream)> take);

  /// For a site of the Datapool; a process is the master until it says otherwise. A replica refuses
  /// whoever dials the server's roles, its Datapool and its monitor lose their links, and its
  /// monitor and dispatcher wait for it with their own dials.
  void set_master(bool is_master);

  /// Has all ports of the role lose their links, at both ends.
  void drop_links(wire::Role role);

  /// From now on the Datapool is also sought at these sites. Every directory that comes or goes
  /// brings them, and a dispatcher passes them on to its workers.
  void learn_sites(const wire::Sites& sites);
  /// `changed` is called on the loop when they differ from the last.
  void watch_sites(std::function<void(const wire::Sites&)> changed);

  /// Why the Datapool last refused one of this process's certificates, if it has.
  const std::optional<Error>& refusal() const { return refusal_; }

  EventLoop& loop() const { return loop_; }
  const TlsContext& tls() const { return tls_; }
  const Addresses& pool() const { return pool_; }

 private:
  struct End {
    Port* port = nullptr;  // none until an accepted connection has said what it wants
    Link link;
    std::shared_ptr<Connection> connection;  // none in memory
    LinkId twin = LinkId::none;              // the other end in memory; none while a dial waits
  };

  LinkId new_link() { return LinkId{++last_link_}; }
  std::shared_ptr<Connection> connect(LinkId id);
  LinkId dial_in_memory(Port& from, Port& to);
  LinkId dial_over_tls(Port& from, const Service& service, const Addresses& addresses);
  LinkId dial_pool(Port& from, const Service& service);
  bool hosts_datapool() const { return ports_.contains(Service{}.protocol()); }
  void arrive(LinkId id, wire::Message&& message);
  void overhear(const wire::Message& from_datapool);
  void lose(LinkId id, const Error& why);
  std::optional<End> forget(LinkId id, const std::optional<Error>& why = std::nullopt);
  void tick();

  // network_listening.cpp
  void serve(const Service& service, std::function<void(TlsStream)> take);
  void accept();
  void route(LinkId id, const TlsStream& stream);
  void hand_over(LinkId id, const std::string& protocol, bool is_revoked);

  // network_sites.cpp
  void drop_links(const std::function<bool(const End&)>& chosen, const Error& why);
  void note_sites(const wire::Message& from_datapool);
  void tell_sites(const End& end) const;
  bool take_sites(const End& end, const wire::Message& message);
  void refer(TlsStream stream) const;

  // network_revocations.cpp
  void note_revocations(const wire::Message& from_datapool);
  void cut_off(LinkId id);

  EventLoop& loop_;
  TlsContext& tls_;
  Addresses pool_;
  Log log_;
  std::map<std::string, Port*> ports_;  // by protocol
  std::map<std::string, std::function<void(TlsStream)>> data_servers_;
  std::vector<std::function<void(const std::string&)>> data_cutters_;
  std::set<std::string> revoked_;
  bool is_master_ = true;
  wire::Sites sites_;
  std::function<void(const wire::Sites&)> sites_watcher_;
  std::unique_ptr<Reception> reception_;
  std::uint64_t last_link_ = 0;
  std::optional<Error> refusal_;
  std::unordered_map<LinkId, End> ends_;
  std::vector<std::shared_ptr<Connection>> closing_;
  std::deque<std::pair<LinkId, wire::Message>> in_memory_;
  Descriptor listener_;
  std::optional<EventLoop::Watch> listener_watch_;
  EventLoop::Timer ticker_;
  std::unordered_map<LinkId, std::jthread> diallers_;  // name lookups block
};

}  // namespace p2hp
