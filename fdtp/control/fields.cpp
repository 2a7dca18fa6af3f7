#include "fdtp/control/fields.hpp"

#include <fmt/format.h>
#include <google/protobuf/stubs/strutil.h>
#include <p2hp/error.hpp>

#include <cmath>
#include <functional>
#include <limits>

#include "fdtp/control/text.hpp"
#include "fdtp/values/slips.hpp"
#include "fdtp/values/text.hpp"

namespace p2hp::control {
namespace {

using google::protobuf::Reflection;

/// Reflection has four functions for each kind of number.
template <typename Number>
struct Access {
  Number (Reflection::*get)(const Message&, const Field*) const;
  Number (Reflection::*get_element)(const Message&, const Field*, int) const;
  void (Reflection::*set)(Message*, const Field*, Number) const;
  void (Reflection::*add)(Message*, const Field*, Number) const;

  Number at(const Message& message, const Field& field, int index) const {
    const Reflection* reflection = message.GetReflection();
    const Number number = field.is_repeated()
                              ? std::invoke(get_element, reflection, message, &field, index)
                              : std::invoke(get, reflection, message, &field);
    return std::isfinite(double(number)) ? number : Number();  // a peer may report anything
  }
  void put(Message& message, const Field& field, Number value) const {
    std::invoke(field.is_repeated() ? add : set, message.GetReflection(), &message, &field, value);
  }
};

#define P2HP_ACCESS(Number, Name)                                                   \
  Access<Number> {                                                                  \
    &Reflection::Get##Name, &Reflection::GetRepeated##Name, &Reflection::Set##Name, \
        &Reflection::Add##Name                                                      \
  }

constexpr auto booleans = P2HP_ACCESS(bool, Bool);
constexpr auto enums = P2HP_ACCESS(int, EnumValue);

auto with_access(const Field& field, auto use) {
  switch (field.cpp_type()) {
    case Field::CPPTYPE_INT32:
      return use(P2HP_ACCESS(std::int32_t, Int32));
    case Field::CPPTYPE_INT64:
      return use(P2HP_ACCESS(std::int64_t, Int64));
    case Field::CPPTYPE_UINT32:
      return use(P2HP_ACCESS(std::uint32_t, UInt32));
    case Field::CPPTYPE_UINT64:
      return use(P2HP_ACCESS(std::uint64_t, UInt64));
    case Field::CPPTYPE_FLOAT:
      return use(P2HP_ACCESS(float, Float));
    case Field::CPPTYPE_DOUBLE:
      return use(P2HP_ACCESS(double, Double));
    case Field::CPPTYPE_BOOL:
      return use(booleans);
    default:
      return use(enums);
  }
}

Error is_not(std::string_view text, const std::string& what) {
  return {ErrorCode::invalid, in_quotes(text) + " is not " + what};
}

template <typename Number>
Number number_in(std::string_view text) {
  using Limits = std::numeric_limits<Number>;
  if constexpr (std::is_same_v<Number, bool>) {
    if (text == "true" || text == "1") return true;
    if (text == "false" || text == "0") return false;
    throw is_not(text, "true or false");
  } else {
    const auto number = parse_number<Number>(text.substr(text.starts_with('+') ? 1 : 0));
    if (number && std::isfinite(double(*number))) return *number;
    if (!Limits::is_integer) throw is_not(text, "a number");
    throw is_not(text, fmt::format("a whole number from {} to {}", Limits::min(), Limits::max()));
  }
}

int enum_in(const std::string& text, const google::protobuf::EnumDescriptor& type) {
  const std::string wanted = in_lower_case(text);
  std::vector<std::string> names;
  for (int i = 0; i < type.value_count(); ++i) {
    if (names.emplace_back(in_lower_case(type.value(i)->name())) == wanted)
      return type.value(i)->number();
  }
  throw is_not(text, fmt::format("one of {}", fmt::join(names, ", ")));
}

void add_string(Message& message, const Field& field, std::string text) {
  if (field.type() == Field::TYPE_BYTES) {
    std::string bytes;
    if (!google::protobuf::Base64Unescape(text, &bytes)) throw is_not(text, "base64");
    text = std::move(bytes);
  } else if (!is_text(text)) {
    throw is_not(text, "text: UTF-8 without a NUL");
  }
  if (field.is_repeated())
    return message.GetReflection()->AddString(&message, &field, std::move(text));
  message.GetReflection()->SetString(&message, &field, std::move(text));
}

}  // namespace

const Field& field_named(const Type& type, std::string_view name) {
  const std::string given(name.substr(0, 100));
  if (const Field* field = type.FindFieldByName(given)) return *field;
  if (const Field* field = type.FindFieldByCamelcaseName(given)) return *field;
  std::vector<std::string_view> names;
  for (int i = 0; i < type.field_count(); ++i) names.emplace_back(type.field(i)->name());
  const auto meant = likely_meant(in_lower_case(given), names);
  throw Error(ErrorCode::invalid,
              fmt::format("{} has no field {}; {}", type.name(), in_quotes(name),
                          meant           ? fmt::format("did you mean \"{}\"?", *meant)
                          : names.empty() ? "it has none"
                                          : fmt::format("it has {}", fmt::join(names, ", "))));
}

int count_of(const Message& message, const Field& field) {
  if (field.is_repeated()) return message.GetReflection()->FieldSize(message, &field);
  return !field.has_presence() || message.GetReflection()->HasField(message, &field) ? 1 : 0;
}

const Message& message_at(const Message& message, const Field& field, int index) {
  if (field.is_repeated())
    return message.GetReflection()->GetRepeatedMessage(message, &field, index);
  return message.GetReflection()->GetMessage(message, &field);
}

const std::string& string_at(const Message& message, const Field& field, int index) {
  thread_local std::string unused;  // only other kinds of strings are copied there
  if (field.is_repeated())
    return message.GetReflection()->GetRepeatedStringReference(message, &field, index, &unused);
  return message.GetReflection()->GetStringReference(message, &field, &unused);
}

std::string text_at(const Message& message, const Field& field, int index) {
  if (field.type() == Field::TYPE_STRING) return string_at(message, field, index);
  if (field.type() == Field::TYPE_BYTES) {
    std::string text;
    google::protobuf::Base64Escape(string_at(message, field, index), &text);
    return text;
  }
  if (field.type() == Field::TYPE_ENUM) {
    const auto* value = field.enum_type()->FindValueByNumber(enums.at(message, field, index));
    if (value != nullptr) return in_lower_case(value->name());
  }
  return with_access(
      field, [&](const auto& access) { return fmt::to_string(access.at(message, field, index)); });
}

std::strong_ordering compare(const Field& field, const Message& one, int index,
                             const Message& other, int other_index) {
  if (field.cpp_type() == Field::CPPTYPE_STRING)
    return string_at(one, field, index) <=> string_at(other, field, other_index);
  return with_access(field, [&](const auto& access) {
    return std::compare_strong_order_fallback(access.at(one, field, index),
                                              access.at(other, field, other_index));
  });
}

Message& add_message(Message& message, const Field& field) {
  if (field.is_repeated()) return *message.GetReflection()->AddMessage(&message, &field);
  return *message.GetReflection()->MutableMessage(&message, &field);
}

void add_text(Message& message, const Field& field, std::string text) {
  if (field.cpp_type() == Field::CPPTYPE_STRING) return add_string(message, field, std::move(text));
  if (field.type() == Field::TYPE_ENUM)
    return enums.put(message, field, enum_in(text, *field.enum_type()));
  with_access(field, [&]<typename Number>(const Access<Number>& access) {
    access.put(message, field, number_in<Number>(text));
  });
}

}  // namespace p2hp::control
