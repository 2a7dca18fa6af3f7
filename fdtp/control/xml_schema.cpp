#include <fmt/format.h>

#include <map>

#include "fdtp/control/encodings.hpp"
#include "fdtp/control/error.pb.h"
#include "fdtp/control/xml_names.hpp"
#include "fdtp/values/text.hpp"

namespace p2hp::control {
namespace {

class Schema {
 public:
  void add_root(const Type& type, bool is_request) {
    roots_[type.name()] = is_request ? fmt::format(
                                           "  <xs:element name=\"{}\">\n    <xs:complexType>\n{}{}"
                                           "    </xs:complexType>\n  </xs:element>\n",
                                           type.name(), elements_of(type), attributes_of(type))
                                     : fmt::format("  <xs:element name=\"{}\" type=\"{}\"/>\n",
                                                   type.name(), define(type));
  }

  std::string text() const {
    std::string text =
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
        "<!-- P2HP's control messages, derived from their definitions in Protocol Buffers. -->\n"
        "<xs:schema xmlns:xs=\"http://www.w3.org/2001/XMLSchema\">\n";
    for (const auto& [name, root] : roots_) text += root;
    for (const auto& [name, type] : types_) text += type;
    return text + "</xs:schema>\n";
  }

 private:
  static std::string name_of(const auto& type) {
    return type.full_name().substr(type.file()->package().size() + 1);
  }

  std::string define(const Type& type) {
    std::string name = name_of(type);
    if (!types_.try_emplace(name).second) return name;
    const std::string elements = elements_of(type);
    types_[name] =
        fmt::format("  <xs:complexType name=\"{}\">\n{}  </xs:complexType>\n", name, elements);
    return name;
  }

  std::string define(const google::protobuf::EnumDescriptor& type) {
    std::string values;
    for (int i = 0; i < type.value_count(); ++i) {
      for (const std::string& value : {in_lower_case(type.value(i)->name()), type.value(i)->name()})
        values += fmt::format("      <xs:enumeration value=\"{}\"/>\n", value);
    }
    return restrict(name_of(type), "xs:token", values);
  }

  /// libxml2 takes white space around a number only if its type says so itself.
  std::string number(const std::string& name) {
    return restrict(name, "xs:" + name, "      <xs:pattern value=\"[+\\-]?[0-9]+\"/>\n");
  }

  std::string restrict(std::string name, const std::string& base, const std::string& facets) {
    types_[name] = fmt::format(
        "  <xs:simpleType name=\"{}\">\n    <xs:restriction base=\"{}\">\n{}"
        "    </xs:restriction>\n  </xs:simpleType>\n",
        name, base, facets);
    return name;
  }

  std::string type_of(const Field& field) {
    switch (field.cpp_type()) {
      case Field::CPPTYPE_MESSAGE:
        return define(*field.message_type());
      case Field::CPPTYPE_ENUM:
        return define(*field.enum_type());
      case Field::CPPTYPE_STRING:
        return field.type() == Field::TYPE_BYTES ? "xs:base64Binary" : "xs:string";
      case Field::CPPTYPE_BOOL:
        return "xs:boolean";
      case Field::CPPTYPE_INT32:
        return number("int");
      case Field::CPPTYPE_INT64:
        return number("long");
      case Field::CPPTYPE_UINT32:
        return number("unsignedInt");
      case Field::CPPTYPE_UINT64:
        return number("unsignedLong");
      default:
        return "xs:double";
    }
  }

  /// In any order. Beside a list, XML Schema 1.0 cannot say that the others come only once.
  std::string elements_of(const Type& type) {
    bool has_list = false;
    for (int i = 0; i < type.field_count(); ++i) has_list |= type.field(i)->is_repeated();
    std::string text = has_list ? "      <xs:choice minOccurs=\"0\" maxOccurs=\"unbounded\">\n"
                                : "      <xs:all>\n";
    for (int i = 0; i < type.field_count(); ++i) {
      text += fmt::format("        <xs:element name=\"{}\" type=\"{}\"{}/>\n",
                          element_name(*type.field(i)), type_of(*type.field(i)),
                          has_list ? "" : " minOccurs=\"0\"");
    }
    return text + (has_list ? "      </xs:choice>\n" : "      </xs:all>\n");
  }

  std::string attributes_of(const Type& request) {
    std::string text;
    for (int i = 0; i < request.field_count(); ++i) {
      const Field& field = *request.field(i);
      if (!is_argument(field)) continue;
      text += fmt::format("      <xs:attribute name=\"{}\" type=\"{}\"/>\n", field.name(),
                          type_of(field));
    }
    return text;
  }

  std::map<std::string, std::string> roots_;
  std::map<std::string, std::string> types_;
};

}  // namespace

const std::string& xml_schema() {
  static const std::string text = [] {
    Schema schema;
    schema.add_root(*Refusal::Error::descriptor(), false);
    for (const Call& call : catalogue()) schema.add_root(*call.reply, false);
    for (const Call& call : catalogue()) schema.add_root(*call.request, true);
    return schema.text();
  }();
  return text;
}

}  // namespace p2hp::control
