#include "fdtp/messages/envelope.hpp"

#include <google/protobuf/stubs/logging.h>

#include "fdtp/values/frames.hpp"
#include "fdtp/values/text.hpp"

namespace p2hp {
namespace {

std::string kind_of(const wire::Message& message) {
  constexpr std::size_t longest_shown = 100;
  if (const std::string& kind = message.enclosed().kind(); !kind.empty())
    return printable(kind.substr(kind.rfind('.') + 1, longest_shown));
  const auto* field = wire::Message::descriptor()->FindFieldByNumber(message.body_case());
  return field == nullptr ? "" : field->message_type()->name();
}

}  // namespace

const google::protobuf::FieldDescriptor* detail::body_field(
    const google::protobuf::Descriptor* type) {
  const auto* bodies = wire::Message::descriptor()->FindOneofByName("body");
  for (int position = 0; position < bodies->field_count(); ++position) {
    if (bodies->field(position)->message_type() == type) return bodies->field(position);
  }
  return nullptr;
}

wire::Message enclose(const google::protobuf::Message& body, std::uint64_t call) {
  wire::Message message;
  message.set_call(call);
  message.mutable_enclosed()->set_kind(body.GetDescriptor()->full_name());
  body.SerializeToString(message.mutable_enclosed()->mutable_body());
  return message;
}

void disclose_into(const wire::Message& message, google::protobuf::Message& body) {
  if (message.enclosed().kind() != body.GetDescriptor()->full_name()) throw unexpected(message);
  const google::protobuf::LogSilencer quiet;
  if (!body.ParseFromString(message.enclosed().body()))
    throw Error(ErrorCode::protocol, "a malformed " + kind_of(message) + " message came");
}

wire::Message on_behalf_of(const Peer& member, wire::Message request) {
  request.mutable_on_behalf_of()->set_role(member.role);
  request.mutable_on_behalf_of()->set_name(member.name);
  return request;
}

Error unexpected(const wire::Message& message) {
  if (message.has_failure()) return from_wire(message.failure());
  const std::string kind = kind_of(message);
  return {ErrorCode::protocol,
          kind.empty() ? "a message of an unknown kind came; is this end's P2HP the older one?"
                       : "a " + kind + " message was not expected"};
}

Error not_allowed(const Peer& sender, const wire::Message& request) {
  if (kind_of(request).empty()) return unexpected(request);
  return {ErrorCode::denied, "a " + role_name(sender.role) + " may not send " + kind_of(request)};
}

Error revoked(const Peer& sender) {
  if (sender.role == wire::DATAPOOL) {
    return {ErrorCode::denied,
            "the site " + sender.name + " was removed from the pool; delete its home"};
  }
  return {ErrorCode::denied, "the pool's owner has revoked the certificate of " + sender.name +
                                 "; it needs a new invitation"};
}

void append_frame(std::string& bytes, const wire::Message& message) {
  const std::size_t size = message.ByteSizeLong();
  begin_frame(bytes, size);
  bytes.resize(bytes.size() + size);
  message.SerializeWithCachedSizesToArray(
      reinterpret_cast<std::uint8_t*>(bytes.data() + bytes.size() - size));
}

wire::Message parse_frame(std::string_view body) {
  const google::protobuf::LogSilencer quiet;  // or a peer could write to our standard error
  wire::Message message;
  if (!message.ParseFromArray(body.data(), static_cast<int>(body.size()))) {
    throw Error(ErrorCode::protocol, "a malformed frame came: it is not an FDTP message");
  }
  return message;
}

}  // namespace p2hp
